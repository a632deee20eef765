// The runs of one compiler, GPU and corpus, unpacked from what timeline.py gathered.

const HISTORY = readData(document, "history-data");
const STATUS = HISTORY.statuses;
const FAULTS = [STATUS.WRONG, STATUS.FAILED, STATUS.LOST];
const STATUS_WORDS = {
    [STATUS.ABSENT]: "not in the corpus",
    [STATUS.MEASURED]: "measured",
    [STATUS.WRONG]: "WRONG",
    [STATUS.FAILED]: "failed to compile",
    [STATUS.LOST]: "LOST",
    [STATUS.LEFT_OUT]: "left out by --only-changed",
    [STATUS.OTHER_SHARD]: "in another shard",
    [STATUS.NOT_REACHED]: "not reached",
    [STATUS.NOT_ASKED]: "outside the run's paths",
    [STATUS.UNREAD]: "on a line that could not be read",
};

function rowsFromGaps(gaps) {
    const rows = new Uint32Array(gaps);
    for (let at = 1; at < rows.length; at++)
        rows[at] += rows[at - 1];
    return rows;
}

// For each run, the rows that change and their new values, with NaN for none.
function valueSteps(steps, rowCount) {
    const last = new Float64Array(rowCount);
    return steps.map(([gaps, differences]) => {
        const rows = rowsFromGaps(gaps), values = new Float64Array(rows.length).fill(NaN);
        for (let at = 0; at < rows.length; at++) {
            if (differences[at] === null)
                continue;
            last[rows[at]] += differences[at];
            values[at] = withoutNoise(last[rows[at]]);
        }
        return {rows, values};
    });
}

// Adding up fractions leaves an error, which would pass for a change.
const withoutNoise = value => Number.isInteger(value) ? value : Math.round(value * 1e8) / 1e8;

async function loadTimeline(stored) {
    const {names, applications, steps} = await unpack(stored.shaders);
    let status = new Uint8Array(names.length);
    const statusChanges = steps.map(([gaps]) => rowsFromGaps(gaps));
    const statuses = steps.map(([, changed], run) => {
        status = status.slice();
        statusChanges[run].forEach((row, at) => status[row] = changed[at]);
        return status;
    });
    const measures = [];
    for (const measure of stored.measures)
        measures.push({...measure, steps: valueSteps(await unpack(measure.steps), names.length)});
    return {...stored, names, applications, statuses, statusChanges, measures};
}
