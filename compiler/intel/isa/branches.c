/* Works out the targets of structured control flow, in one walk from the end to the start.
 * JIP is where the thread goes when no channel is left running: the next place at which some
 * could rejoin. UIP is where the channels that took the branch rejoin. */
#include "intel/isa/code.h"

#include <assert.h>

enum { NOWHERE = UINT32_MAX };

/* An `if` or a loop whose end the walk has passed. */
struct scope {
    uint32_t end;          /* Its `endif` or `while`. */
    uint32_t alternative;  /* Its `else`. */
    uint32_t outer_rejoin; /* What `rejoin` was after its end. */
    uint32_t outer_loop;
};

void gen_resolve_branches(struct arena *arena, struct gen_program program)
{
    size_t mark = arena->used;
    LIST(struct scope) scopes = {0};
    uint32_t rejoin = NOWHERE, loop = NOWHERE;
    for (uint32_t at = program.count; at-- > 0;) {
        struct gen_inst *inst = &program.insts[at];
        switch (inst->op) {
        case GEN_ENDIF:
            inst->jip = rejoin == NOWHERE ? at + 1 : rejoin;
            *APPEND(arena, scopes) = (struct scope){at, NOWHERE, rejoin, loop};
            rejoin = at;
            break;
        case GEN_WHILE:
            *APPEND(arena, scopes) = (struct scope){at, NOWHERE, rejoin, loop};
            rejoin = loop = at;
            break;
        case GEN_ELSE:
            assert(scopes.count);
            inst->jip = inst->uip = scopes.items[scopes.count - 1].end;
            rejoin = scopes.items[scopes.count - 1].alternative = at;
            break;
        case GEN_IF: {
            assert(scopes.count);
            struct scope scope = scopes.items[--scopes.count];
            inst->uip = scope.end;
            inst->jip = scope.alternative == NOWHERE ? scope.end : scope.alternative + 1;
            rejoin = scope.outer_rejoin;
            break;
        }
        case GEN_BREAK:
        case GEN_CONT:
            assert(loop != NOWHERE);
            inst->jip = rejoin;
            inst->uip = loop;
            break;
        case GEN_HALT:
            inst->jip = rejoin == NOWHERE || inst->uip == at + 1 ? inst->uip : rejoin;
            rejoin = at;
            break;
        default: break;
        }
        while (loop != NOWHERE && program.insts[loop].jip == at) {
            struct scope scope = scopes.items[--scopes.count];
            assert(scope.end == loop);
            rejoin = scope.outer_rejoin;
            loop = scope.outer_loop;
        }
    }
    assert(scopes.count == 0);
    arena_release(arena, mark);
}
