// Runs the history page: its controls, cards and chart. Every pick draws it again.

function timelineName({title, folder, runs}) {
    const isShared = HISTORY.timelines.filter(each => each.title === title).length > 1;
    return `${title}${isShared ? `, ${folder}` : ""} (${counted(runs.length, "run")})`;
}

class HistoryPage {
    constructor() {
        this.find = name => document.querySelector("." + name);
        this.controls = Object.fromEntries(Array.from(
            document.querySelectorAll(".controls [name]"), control => [control.name, control]));
        for (const [name, control] of Object.entries(this.controls))
            control.oninput = () => this.pick({[name]: control.value}, name === "filter");
        this.chart = new LineChart(this.find("main"), 280, at => this.pick(
            {run: at === undefined ? "" : this.scope.runs[at].name}, Boolean(this.picks.run)));
        this.tables = {applications: new PagedTable(this.find("applications"), 10),
                       shaders: new PagedTable(this.find("shaders"), 15),
                       runs: new PagedTable(this.find("runs"), 15)};
        addEventListener("popstate", () => this.show(readPicks()));
        this.show(readPicks());
    }

    pick(changes, replaces = false) {
        const picks = {...this.picks, ...changes};
        this.show(picks);
        writePicks(picks, replaces);
    }

    // For a button that the pick removes: the chart takes the focus, and so comes into view.
    pickAndLook(changes) {
        this.pick(changes);
        this.chart.svg.focus({preventScroll: true});
        this.find("scope").scrollIntoView({block: "nearest"});
    }

    async show(picks) {
        this.picks = picks;
        const stored = HISTORY.timelines[Number(picks.timeline)] ?? HISTORY.timelines[0];
        document.body.ariaBusy = true;
        if (this.loading?.stored !== stored)
            this.loading = {stored, timeline: loadTimeline(stored)};
        const timeline = await this.loading.timeline;
        if (picks !== this.picks)
            return;
        if (this.scope?.timeline !== timeline || this.scope.key !== Scope.keyOf(picks)) {
            this.scope = new Scope(timeline, picks);
            this.drawControls(HISTORY.timelines.indexOf(stored));
            this.drawCaution();
            this.drawCards();
        }
        this.drawMeasure();
        document.body.ariaBusy = false;
    }

    offer(name, options, value) {
        const select = this.controls[name];
        select.replaceChildren(...options.map(([each, text]) => new Option(text, each)));
        select.value = options.some(([each]) => each === value) ? value : options[0][0];
    }

    drawControls(index) {
        const {scope, picks, controls} = this, {timeline} = scope;
        this.offer("timeline", Array.from(HISTORY.timelines.map(timelineName).entries()), index);
        const names = scope.offered.map(run => timeline.runs[run].name).map(name => [name, name]);
        this.offer("from", names, scope.runs[0].name);
        this.offer("to", names, scope.runs.at(-1).name);
        const settings = Array.from(new Set(timeline.runs.map(settingsOf)), each => [each, each]);
        this.offer("settings", [["", "any settings"], ...settings], picks.settings);
        controls.settings.parentNode.hidden = settings.length < 2;
        controls.count.value = scope.count;
        if (controls.filter.value !== (picks.filter ?? ""))
            controls.filter.value = picks.filter ?? "";
        this.find("folder").textContent =
            timeline.folder && ` \u00b7 names are within ${timeline.folder}`;
    }

    drawCaution() {
        const {scope} = this, caution = this.find("caution");
        const differing = [...new Set(scope.runs.flatMap(
            (_, at) => scope.setupChanges(at).map(change => change.split(":")[0])))].join(", ");
        caution.textContent = [
            scope.timeline.imported && "A log does not say which compiler or GPU made it.",
            differing && `These runs differ in: ${differing}. A dashed line marks each change.`,
        ].filter(Boolean).join(" ");
        caution.hidden = !caution.textContent;
    }

    drawCards() {
        const cards = this.find("cards");
        cards.replaceChildren();
        this.scope.timeline.measures.forEach((measure, index) => {
            const {total, points, shaders} = this.scope.totals[index];
            const effect = effectOf(measure.direction, total.at(-1) - total[0]);
            const card = appendButton(cards, "", () => this.pick({measure: measure.name}), "card");
            append(card, "span", measure.name, "name");
            append(card, "span", shaders ? percent(relative(total[0], total.at(-1))) : "none",
                   `figure ${effect}`);
            appendSparkline(card, points, effect);
        });
    }

    drawHeading({scope, measure, totals: {total, shaders, count, sum}}) {
        const heading = this.find("scope");
        const remarks = [measure.unit, measure.direction === "higher" && "higher is better"]
            .filter(Boolean).join(", ");
        heading.replaceChildren(`${measure.name}${remarks && ` (${remarks})`} of `);
        const widest = this.picks.filter ? "matching shaders" : "all shaders";
        const steps = [[widest, {application: "", shader: ""}], [scope.application, {shader: ""}],
                       [scope.shader]].filter(([name]) => name);
        for (const [name, changes] of steps.slice(0, -1)) {
            appendButton(heading, name, () => this.pickAndLook(changes));
            heading.append(" \u203a ");
        }
        heading.append(steps.at(-1)[0]);
        append(heading, "span", !shaders ? "none was measured" : fromTo(total[0], total.at(-1))
            + (scope.shader ? "" : ` in ${counted(shaders, "shader")}`), "total");
        if (count.at(-1) < shaders && !scope.shader)
            append(heading, "span", `The last run measured ${exact(count.at(-1))} of them, `
                + `which add up to ${exact(sum.at(-1))}.`, "total faint");
    }

    drawChart({scope, measure, totals, at}) {
        const covers = scope.coverage.map((each, run) => totals.count[run] / (each.inCorpus || 1));
        const marks = {
            partial: scope.coverage.map(each => each.unmeasured > 0),
            fault: scope.coverage.map(each => each.broken > 0),
            covers: covers.some(share => share < 1) ? covers : undefined,
            setup: scope.runs.map((_, each) => scope.setupChanges(each).length > 0)};
        for (const words of this.find("legend").children)
            words.hidden = !marks[words.dataset.explains]?.some(Boolean);
        this.chart.draw({
            name: measure.name, values: totals.points, labels: scope.runs.map(run => run.name),
            caption: "Point at a run, or use the arrow keys.",
            describe: each => runCaption(scope, measure, totals, each), ...marks});
        this.chart.choose(at);
    }

    drawTitle(name, words, at) {
        const title = this.find(name + "-title"), {runs} = this.scope;
        title.textContent = at !== undefined ? `${words}, at ${runs[at].name} `
            : `${words}, from ${runs[0].name} to ${runs.at(-1).name}`;
        if (at !== undefined)
            appendButton(title, "(show all runs)", () => this.pickAndLook({run: ""}), "link faint");
    }

    drawMeasure() {
        const {scope, picks} = this, {measures} = scope.timeline;
        const index = Math.max(measures.findIndex(each => each.name === picks.measure), 0);
        const found = scope.runs.findIndex(run => run.name === picks.run);
        const view = {scope, measure: measures[index], totals: scope.totals[index],
                      at: found < 0 ? undefined : found,
                      pick: changes => this.pickAndLook(changes)};
        Array.from(this.find("cards").children, (card, at) => card.ariaPressed = at === index);
        this.drawHeading(view);
        this.drawChart(view);
        drawRunPanel(this.find("run"), scope, view.measure, view.totals,
                     view.at ?? scope.runs.length - 1);
        this.drawTitle("applications", "Applications", view.at);
        this.drawTitle("shaders", scope.application ? `Shaders of ${scope.application}` : "Shaders",
                       view.at);
        fillApplications(this.tables.applications, view);
        fillShaders(this.tables.shaders, view);
        fillRuns(this.tables.runs, view);
    }
}

new HistoryPage();
