// The history page's tables of applications, shaders and runs. The first two give the change over
// all the runs shown, or at the one that is chosen.
//
// `view` has the scope, the measure with its totals, the chosen run's place `at`, and `pick`.

function linkColumn(title, nameOf, chosen, choose) {
    return {title, text: true, key: nameOf, draw(cell, row) {
        appendButton(cell, nameOf(row), () => choose(nameOf(row))).ariaCurrent =
            nameOf(row) === chosen;
    }};
}

const numberColumn = (title, key) =>
    ({title, key, draw: (cell, row) => cell.append(exact(key(row)))});
const textColumn = (title, words) =>
    ({title, text: true, draw: (cell, row) => cell.append(words(row))});

// `endsOf(row)` gives the values before and after, and `pointsOf(row)` those of every run.
function changeColumns(measure, endsOf, pointsOf) {
    const rise = row => endsOf(row)[1] - endsOf(row)[0];
    const effect = row => effectOf(measure.direction, rise(row));
    const column = (title, key, text) => ({title, key, draw(cell, row) {
        cell.textContent = text(row);
        cell.className = effect(row);
    }});
    return [
        column("Change", row => Math.abs(relative(...endsOf(row))),
               row => percent(relative(...endsOf(row)))),
        {title: "Trend", text: true,
         draw: (cell, row) => appendSparkline(cell, pointsOf(row), effect(row))},
        column("By", row => Math.abs(rise(row)), row => signed(rise(row))),
        numberColumn("Before", row => endsOf(row)[0]),
        numberColumn("After", row => endsOf(row)[1])];
}

function fillApplications(table, {scope, measure, at, pick}) {
    const groups = new Map();
    for (const row of scope.filtered) {
        const name = scope.timeline.applications[row];
        (groups.get(name) ?? groups.set(name, []).get(name)).push(row);
    }
    const names = Array.from(groups.keys());
    const rows = scope.span.totals(measure, Array.from(groups.values()))
        .map((totals, index) => ({...totals, name: names[index]}))
        .filter(row => at === undefined ? row.shaders : row.count[at]);
    const ends = ({total}) => at === undefined ? [total[0], total.at(-1)]
        : [total[Math.max(at - 1, 0)], total[at]];
    table.setColumns([
        linkColumn("Application", row => row.name, scope.application,
                   application => pick({application, shader: ""})),
        ...changeColumns(measure, ends, row => row.points),
        numberColumn("Shaders", row => row.shaders)], 1);
    table.setRows(rows, "None was measured.");
}

// Shaders that are at fault come before those that changed.
function fillShaders(table, {scope, measure, at, pick}) {
    const {names, statuses} = scope.timeline;
    const {before, after, largest} = scope.span.ends(measure, scope.listed, at);
    const status = statuses[scope.span.runs.at(at ?? -1)];
    const isBroken = row => status[row] === STATUS.WRONG || status[row] === STATUS.FAILED
        || at > 0 && status[row] === STATUS.LOST
            && statuses[scope.span.runs[at - 1]][row] !== STATUS.LOST;
    let points;
    table.prepare = page => {
        const totals = scope.span.totals(measure, page.map(row => [row]));
        points = new Map(page.map((row, index) => [row, totals[index].points]));
    };
    const changes =
        changeColumns(measure, row => [before[row], after[row]], row => points.get(row));
    const ifMeasured = column => ({
        ...column, key: column.key && (row => Number.isNaN(after[row]) ? -1 : column.key(row)),
        draw: (cell, row) => column.key && Number.isNaN(after[row]) || column.draw(cell, row)});
    const [change, ...others] = changes.map(ifMeasured);
    const runName = row => scope.runs[largest[row]]?.name ?? "";
    table.setColumns([
        linkColumn("Shader", row => names[row], scope.shader, shader => pick({shader})),
        {...change, key: row => isBroken(row) ? Infinity : change.key(row)}, ...others,
        {title: "Largest step", text: true, key: row => largest[row], draw: (cell, row) =>
            runName(row) && appendButton(
                cell, runName(row), () => pick({shader: names[row], run: runName(row)}))},
        {title: at === undefined ? "In the last run" : "In this run", text: true,
         key: row => STATUS_WORDS[status[row]], draw(cell, row) {
             append(cell, "span", STATUS_WORDS[status[row]],
                    FAULTS.includes(status[row]) ? "fault" : "faint");
         }}], 1);
    const listed = row => isBroken(row)
        || !Number.isNaN(after[row]) && (at === undefined || before[row] !== after[row]);
    table.setRows(scope.listed.filter(listed),
                  at === undefined ? "None was measured." : "None changed.");
}

function fillRuns(table, {scope, measure, totals, at: chosen, pick}) {
    const {total, step, count} = totals;
    const name = linkColumn("Run", at => scope.runs[at].name, scope.runs[chosen]?.name,
                            run => pick({run}));
    const fraction = at => at ? relative(total[at - 1], total[at]) : 0;
    table.setColumns([
        {...name, key: undefined},
        {title: "Stored", key: at => at, draw: (cell, at) =>
            cell.append(scope.runs[at].time.replace("T", " ").slice(0, 16))},
        {title: "Change", key: at => Math.abs(fraction(at)), draw(cell, at) {
            cell.textContent = at && count[at] ? percent(fraction(at)) : "";
            cell.className = effectOf(measure.direction, step[at]);
        }},
        {title: measure.name, key: at => total[at],
         draw: (cell, at) => cell.append(count[at] ? exact(total[at]) : "")},
        numberColumn("Measured", at => count[at]),
        textColumn("Commit", at => scope.runs[at].commit),
        textColumn("Remarks", at => [scope.runs[at].subject, ...runRemarks(scope, at)]
            .filter(Boolean).join("; "))], 1);
    table.setRows(Array.from(scope.runs.keys()));
}
