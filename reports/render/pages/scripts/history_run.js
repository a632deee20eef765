// Words about one run of a history: the chart's caption, its row's remarks, and the panel.

function describeStep(measure, totals, at) {
    const {step, total, fell, rose} = totals;
    if (!fell[at] && !rose[at])
        return at ? "no change" : "";
    const sides = measure.direction === "none" ? [[fell, "fell"], [rose, "rose"]]
        : measure.direction === "higher" ? [[rose, "helped"], [fell, "HURT"]]
        : [[fell, "helped"], [rose, "HURT"]];
    const counts = sides.map(([count, word]) => `${exact(count[at])} ${word}`).join(", ");
    return `${signed(withoutNoise(step[at]))} (${percent(relative(total[at - 1], total[at]))})`
        + (totals.shaders > 1 ? `, ${counts}` : "");
}

// Why the run did not measure every shader, and which came and went.
function describeCoverage(scope, at) {
    const {counts, added, gone} = scope.coverage[at];
    const words = (count, text) => !count ? [] : [scope.shader ? text : `${exact(count)} ${text}`];
    const passed = [STATUS.MEASURED, ...scope.shader ? [] : [STATUS.ABSENT]];
    return [...counts.flatMap(
        (count, status) => passed.includes(status) ? [] : words(count, STATUS_WORDS[status])),
            ...words(added, "new"), ...scope.shader ? [] : words(gone, "gone")];
}

function runRemarks(scope, at) {
    const run = scope.runs[at];
    return [...run.finished ? [] : ["unfinished"], ...run.shard ? [`shard ${run.shard}`] : [],
            ...describeCoverage(scope, at),
            ...run.neverCompiled && scope.rows.length === scope.timeline.names.length
                ? [`${counted(run.neverCompiled, "program")} that no run compiled`] : [],
            ...scope.setupChanges(at)];
}

function runCaption(scope, measure, totals, at) {
    const value = totals.count[at] ? exact(totals.total[at]) : `no ${measure.name}`;
    return [`${scope.runs[at].name}: ${value}`,
            totals.count[at] && describeStep(measure, totals, at),
            ...runRemarks(scope, at)].filter(Boolean).join("; ");
}

// As a shell reads it.
const quoted = word => /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

function drawRunPanel(panel, scope, measure, totals, at) {
    const run = scope.runs[at], count = totals.count[at];
    const earlier = scope.runs.findLast(
        (_, each) => each < at && totals.count[each] && !scope.coverage[each].unmeasured);
    const changes = scope.setupChanges(at);
    const facts = [
        ["commit", `${run.commit} ${run.subject}`.trim()],
        ["stored", run.time.replace("T", " ").replace("Z", " UTC")],
        ["change", count && describeStep(measure, totals, at),
         effectOf(measure.direction, totals.step[at])],
        ["measured", count ? `${exact(totals.sum[at])} in ${counted(count, "shader")}`
            : `no ${measure.name}`],
        ["shaders", describeCoverage(scope, at).join("\n"), scope.coverage[at].broken && "fault"],
        ["state", run.finished ? "" : "unfinished", "warning"],
        ["shard", run.shard],
        ["differs in", changes.join("\n"), "warning"],
        ...Object.entries(run.setup).filter(
            ([name]) => !changes.some(change => change.startsWith(name + ":"))),
        ["corpus", run.corpus]];
    panel.replaceChildren();
    append(panel, "h3", run.name);
    const list = append(panel, "dl");
    for (const [title, text, style] of facts.filter(fact => fact[1])) {
        append(list, "dt", title);
        append(list, "dd", text, style);
    }
    if (earlier && count) {
        const names = [earlier.storedAs, run.storedAs, ...scope.shader ? [scope.shader] : []];
        append(panel, "pre",
               `shaderstat ${scope.shader ? "diff" : "compare"} ${names.map(quoted).join(" ")}`);
    }
    if (run.faultCount) {
        const details = append(panel, "details"), more = run.faultCount - run.faults.length;
        append(details, "summary", `${exact(run.faultCount)} failing or WRONG in the whole run`);
        append(details, "pre", run.faults.join("\n") + (more ? `\nand ${exact(more)} more` : ""));
    }
}
