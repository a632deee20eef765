// Totals that move only when a shader's own value does.
//
// A shader counts in every run of a span if any of them measured it. Where a run did not, the
// shader keeps its last value; before its first, it has that one. So a shader that comes, goes,
// fails or is left out moves no total, and each step is the sum of the changes that a run found.

const runningSum = (steps, sum) => steps.map(step => withoutNoise(sum += step));

class Span {
    // `earlier` and `runs` are indexes of the timeline's runs. The earlier ones only give the
    // values that shaders have when the span begins.
    constructor(timeline, earlier, runs) {
        Object.assign(this, {timeline, earlier, runs});
    }

    // Calls visit(at, row, now, previous, was) where a row differs from the run before, and for
    // every value of the first run. `at` is a place in `runs`. `now` and `previous` are what the
    // two runs measured, and `was` is the last value that any did; each is NaN if there is none.
    walk(measure, rows, visit) {
        const {names, statuses, statusChanges} = this.timeline;
        const values = new Float64Array(names.length).fill(NaN);
        const shown = values.slice(), held = values.slice(), wanted = new Uint8Array(names.length);
        rows.forEach(row => wanted[row] = 1);
        let applied = 0;
        [...this.earlier, ...this.runs].forEach((run, index) => {
            const at = index - this.earlier.length, status = statuses[run], touched = [];
            for (; applied <= run; applied++) {
                const step = measure.steps[applied];
                for (let each = 0; each < step.rows.length; each++)
                    values[step.rows[each]] = step.values[each];
                touched.push(step.rows, statusChanges[applied]);
            }
            if (at === 0) {
                shown.fill(NaN);
                touched.push(rows);
            }
            for (const list of touched) {
                for (let each = 0; each < list.length; each++) {
                    const row = list[each];
                    const now = status[row] === STATUS.MEASURED ? values[row] : NaN;
                    if (!wanted[row] || Object.is(now, shown[row]))
                        continue;
                    if (at >= 0)
                        visit(at, row, now, shown[row], at ? held[row] : NaN);
                    shown[row] = now;
                    if (!Number.isNaN(now))
                        held[row] = now;
                }
            }
        });
    }

    // For each group of rows, and by run: the `total`, its `step`, how many shaders `fell` and
    // `rose`, and the `count` and plain `sum` of those that were measured. `points` is the total
    // where any was.
    totals(measure, groups) {
        const groupOf = new Int32Array(this.timeline.names.length);
        const seen = new Uint8Array(groupOf.length), rows = [];
        const zeros = () => new Float64Array(this.runs.length);
        const found = groups.map((group, index) => {
            for (const row of group) {
                groupOf[row] = index;
                rows.push(row);
            }
            return {first: 0, shaders: 0, step: zeros(), fell: zeros(), rose: zeros(),
                    count: zeros(), sum: zeros()};
        });
        this.walk(measure, rows, (at, row, now, previous, was) => {
            const group = found[groupOf[row]];
            if (!seen[row]) {
                seen[row] = 1;
                group.shaders++;
                group.first += Number.isNaN(was) ? now : was;
            }
            group.count[at] += Number.isNaN(previous) - Number.isNaN(now);
            group.sum[at] += (now || 0) - (previous || 0);
            if (now < was || now > was) {
                group.step[at] += now - was;
                (now < was ? group.fell : group.rose)[at]++;
            }
        });
        for (const group of found) {
            group.total = runningSum(group.step, group.first);
            group.count = runningSum(group.count, 0);
            group.sum = runningSum(group.sum, 0);
            group.points = group.total.map((value, at) => group.count[at] ? value : NaN);
        }
        return found;
    }

    // Each row's value `before` and `after` the whole span, or the run at one place in it; NaN
    // if nothing new was measured there. Also the place of its `largest` step, or -1.
    ends(measure, rows, only) {
        const before = new Float64Array(this.timeline.names.length).fill(NaN);
        const after = before.slice(), size = new Float64Array(before.length);
        const largest = new Int32Array(before.length).fill(-1);
        this.walk(measure, rows, (at, row, now, _, was) => {
            if (Math.abs(now - was) > size[row])
                [size[row], largest[row]] = [Math.abs(now - was), at];
            if (Number.isNaN(now) || only !== undefined && at !== only)
                return;
            if (Number.isNaN(before[row]))
                before[row] = Number.isNaN(was) ? now : was;
            after[row] = now;
        });
        return {before, after, largest};
    }

    // For each run: how many of the rows have each status, how many are `added` to the corpus or
    // `gone` from it, and how many are newly at fault, which is `broken`.
    coverage(rows) {
        const {names, statuses} = this.timeline;
        const UNKNOWN = 255, known = new Uint8Array(names.length).fill(UNKNOWN);
        // The statuses that say something of the shader, and not only of the run.
        const tells = Array.from(Object.keys(STATUS), (_, status) =>
            [STATUS.ABSENT, STATUS.MEASURED, ...FAULTS].includes(status));
        return [...this.earlier, ...this.runs].map(run => {
            const found = {counts: tells.map(() => 0), added: 0, gone: 0, broken: 0};
            const status = statuses[run];
            for (let each = 0; each < rows.length; each++) {
                const row = rows[each], now = status[row], was = known[row];
                found.counts[now]++;
                if (now === was || !tells[now])
                    continue;
                found.added += was === STATUS.ABSENT;
                found.gone += now === STATUS.ABSENT && was !== UNKNOWN;
                found.broken += FAULTS.includes(now);
                known[row] = now;
            }
            const sum = wanted => found.counts.reduce(
                (total, count, each) => total + (wanted(each) ? count : 0), 0);
            return {...found, unmeasured: sum(each => !tells[each]),
                    inCorpus: sum(each => each !== STATUS.ABSENT)};
        }).slice(this.earlier.length);
    }
}
