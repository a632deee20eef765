/* Where each part of Mesa lies differs between versions and between kinds of folder, so the parts
 * are searched for by name. */
#include "harness/workers/mesa/build_folder.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>

struct mesa_file {
    const char *folder, *name;
    time_t modified;
    struct mesa_library *library; /* Once it has been asked for. */
};

static const char *const parts[] = {
    "*_dri.so",         "libgallium-*.so", "libvulkan_*.so",     "lib*_noop_drm_shim.so",
    "libEGL_mesa.so.0", "libEGL.so.1",     "libgbm.so.1",        "libglapi.so.0",
    "libdrm*.so.[0-9]", "libc.so.6",       "ld-linux*.so.[0-9]",
};

static bool is_part(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(parts); i++)
        if (!fnmatch(parts[i], name, 0))
            return true;
    return false;
}

/* A prefix may also hold a 32-bit Mesa. A file that is no library at all is not foreign: it is
 * kept, so that a failed build is reported as that. */
static bool is_foreign(const char *path)
{
    ElfW(Ehdr) header = {0};
    FILE *file = fopen(path, "re");
    bool is_library =
        file && fread(&header, sizeof header, 1, file) && !memcmp(header.e_ident, ELFMAG, SELFMAG);
    if (file)
        fclose(file);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const ElfW(Ehdr) *ours = (const ElfW(Ehdr) *)getauxval(AT_SYSINFO_EHDR);
    return is_library && ours && header.e_machine != ours->e_machine;
}

static void add_file(struct arena *arena, struct mesa_build *build, const char *folder,
                     const char *name)
{
    const char *path = arena_format(arena, "%s/%s", folder, name);
    struct stat status;
    if (!stat(path, &status) && S_ISREG(status.st_mode) && !is_foreign(path))
        *APPEND(arena, build->files) =
            (struct mesa_file){folder, path + strlen(folder) + 1, status.st_mtime, NULL};
}

static int newest_first(const void *first, const void *second)
{
    const struct mesa_file *a = first, *b = second;
    if (a->modified != b->modified)
        return a->modified < b->modified ? 1 : -1;
    return strcmp(a->folder, b->folder) ? strcmp(a->folder, b->folder) : strcmp(a->name, b->name);
}

static void search_tree(struct arena *arena, struct mesa_build *build)
{
    char *root = realpath(build->folder, NEW_ARRAY(arena, char, PATH_MAX));
    if (!root)
        refuse(arena, "%s: %s", build->folder, strerror(errno));
    if (strpbrk(root, ":;"))
        refuse(arena, "%s: the dynamic linker cannot search a folder with ':' or ';' in its path",
               root);
    FTS *walk = fts_open((char *[]){root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_D && entry->fts_level && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_D && !strcmp(entry->fts_name, "drirc.d"))
            build->settings = arena_format(arena, "%s", entry->fts_path);
        else if (entry->fts_level && is_part(entry->fts_name))
            add_file(
                arena, build,
                arena_string(arena, entry->fts_path, entry->fts_pathlen - entry->fts_namelen - 1),
                entry->fts_name);
    }
    if (walk)
        fts_close(walk);
    if (build->files.count)
        qsort(build->files.items, build->files.count, sizeof *build->files.items, newest_first);
}

static void search_folder(struct arena *arena, struct mesa_build *build, const char *folder)
{
    char *real = realpath(folder, NEW_ARRAY(arena, char, PATH_MAX));
    for (uint32_t i = 0; real && i < build->files.count; i++)
        if (!strcmp(build->files.items[i].folder, real))
            return;
    DIR *listing = real ? opendir(real) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (is_part(entry->d_name))
            add_file(arena, build, real, entry->d_name);
    if (listing)
        closedir(listing);
}

/* In the order in which Mesa and the dynamic linker would look. */
static void search_system(struct arena *arena, struct mesa_build *build)
{
    const char *drivers = getenv("LIBGL_DRIVERS_PATH");
    for (char *rest = drivers ? arena_format(arena, "%s", drivers) : NULL; rest;)
        search_folder(arena, build, strsep(&rest, ":"));
    void *program = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo size;
    if (dlinfo(program, RTLD_DI_SERINFOSIZE, &size))
        refuse(arena, "cannot list the system's folders of libraries: %s", dlerror());
    Dl_serinfo *list = arena_zeroed(arena, 1, size.dls_size);
    *list = size;
    dlinfo(program, RTLD_DI_SERINFO, list);
    const Dl_serpath *folders = list->dls_serpath;
    for (unsigned i = 0; i < list->dls_cnt; i++) {
        search_folder(arena, build, folders[i].dls_name);
        search_folder(arena, build, arena_format(arena, "%s/dri", folders[i].dls_name));
    }
}

struct mesa_build *mesa_build_open(struct arena *arena, const char *folder)
{
    struct mesa_build *build = NEW(arena, struct mesa_build);
    build->folder = folder;
    if (folder)
        search_tree(arena, build);
    else
        search_system(arena, build);
    return build;
}

static struct mesa_library *library_of(struct arena *arena, struct mesa_file *file)
{
    if (!file->library)
        file->library =
            mesa_library_open(arena, arena_format(arena, "%s/%s", file->folder, file->name));
    return file->library;
}

struct mesa_library *mesa_build_find(struct arena *arena, struct mesa_build *build,
                                     const char *pattern)
{
    for (uint32_t i = 0; i < build->files.count; i++)
        if (!fnmatch(pattern, build->files.items[i].name, 0))
            return library_of(arena, &build->files.items[i]);
    return NULL;
}

struct mesa_library *mesa_build_find_egl(struct arena *arena, struct mesa_build *build)
{
    struct mesa_library *vendor = mesa_build_find(arena, build, "libEGL_mesa.so.0");
    struct mesa_library *plain = vendor ? NULL : mesa_build_find(arena, build, "libEGL.so.1");
    /* libglvnd has a library of that name too. */
    return plain && !mesa_library_has_string(plain, "__EGL_VENDOR_LIBRARY_FILENAMES") ? plain
                                                                                      : vendor;
}

/* Its name holds the version, so a build folder keeps those of every commit that it has built.
 * The one that counts is the one that EGL is linked with. */
struct mesa_library *mesa_build_find_gallium(struct arena *arena, struct mesa_build *build)
{
    const struct mesa_library *egl = mesa_build_find_egl(arena, build);
    for (uint32_t i = 0; egl && i < build->files.count; i++) {
        struct mesa_file *file = &build->files.items[i];
        if (!fnmatch("libgallium*", file->name, 0) && mesa_library_has_string(egl, file->name))
            return library_of(arena, file);
    }
    return NULL;
}

const char *mesa_build_library_path(struct arena *arena, const struct mesa_build *build)
{
    const char *path = ":";
    for (uint32_t i = 0; i < build->files.count; i++) {
        const char *folder = build->files.items[i].folder;
        if (!strstr(path, arena_format(arena, ":%s:", folder)))
            path = arena_format(arena, "%s%s:", path, folder);
    }
    return path[1] ? arena_string(arena, path + 1, strlen(path) - 2) : "";
}
