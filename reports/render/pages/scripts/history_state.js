// What the reader has picked on the history page, and what follows from it. The picks are words in
// the address, so a view can be linked to, and the Back button undoes a pick.

const readPicks = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function writePicks(picks, replaces) {
    const words = new URLSearchParams(Object.entries(picks).filter(([, value]) => value));
    history[replaces ? "replaceState" : "pushState"](null, "", "#" + words);
}

// A run's settings as a pick, for which an empty word means any.
const settingsOf = run => run.setup.settings || "default settings";

// The runs and shaders that are picked, with the totals of every measure.
class Scope {
    static keyOf = picks => JSON.stringify(
        ["timeline", "from", "to", "settings", "count", "filter", "application", "shader"]
            .map(name => picks[name] || ""));

    constructor(timeline, picks) {
        Object.assign(this, {timeline, key: Scope.keyOf(picks)});
        this.pickRuns(picks);
        this.pickRows(picks);
        this.coverage = this.span.coverage(this.rows);
        this.totals = timeline.measures.map(measure => this.span.totals(measure, [this.rows])[0]);
    }

    pickRuns({from, to, settings}) {
        const {runs} = this.timeline, all = Array.from(runs.keys());
        const alike = all.filter(index => settingsOf(runs[index]) === settings);
        this.offered = alike.length ? alike : all;
        const place = (name, otherwise) => {
            const found = this.offered.findIndex(index => runs[index].name === name);
            return found < 0 ? otherwise : found;
        };
        const ends = [place(from, 0), place(to, this.offered.length - 1)];
        const [first, last] = [Math.min(...ends), Math.max(...ends)];
        this.span = new Span(this.timeline, this.offered.slice(0, first),
                             this.offered.slice(first, last + 1));
        this.runs = this.span.runs.map(index => runs[index]);
    }

    pickRows({count, filter, application, shader}) {
        const {names, applications, statuses} = this.timeline, matches = nameFilter(filter ?? "");
        this.count = ["last", "steady"].includes(count) ? count : "";
        const needed = !this.count ? [] : this.span.runs.slice(count === "last" ? -1 : 0);
        const counts = row => needed.every(run => statuses[run][row] === STATUS.MEASURED);
        this.filtered = Array.from(names.keys()).filter(row => matches(names[row]) && counts(row));
        this.application = applications.includes(application) ? application : undefined;
        this.listed = this.filtered.filter(
            row => !this.application || applications[row] === application);
        this.shader = names.includes(shader) ? shader : undefined;
        this.rows = this.shader ? [names.indexOf(shader)] : this.listed;
    }

    // What differs in how the run at a place was made from how the one before it was.
    setupChanges(at) {
        const [was, now] = [this.runs[at - 1]?.setup ?? {}, this.runs[at].setup];
        return Object.keys(now).filter(name => name in was && was[name] !== now[name])
            .map(name => `${name}: ${was[name] || "default"} \u2192 ${now[name] || "default"}`);
    }
}
