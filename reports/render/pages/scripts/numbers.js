// Spells numbers and changes, and chooses the steps of an axis.

const short = new Intl.NumberFormat("en", {notation: "compact", maximumFractionDigits: 2}).format;
const exact = new Intl.NumberFormat("en", {maximumFractionDigits: 6}).format;
const signed = value => (value > 0 ? "+" : "") + exact(value);
const counted = (count, noun) => `${exact(count)} ${noun}${count === 1 ? "" : "s"}`;
const fromTo = (before, after) => `${exact(before)} \u2192 ${exact(after)}`;
const relative = (before, after) => after === before ? 0 : (after - before) / Math.abs(before);

function percent(fraction) {
    if (!fraction)
        return "0%";
    if (!Number.isFinite(fraction))
        return "from zero";
    const size = Math.abs(fraction) < 0.0001 ? "<.01" : Math.abs(fraction * 100).toFixed(2);
    return (fraction < 0 ? "-" : "+") + size + "%";
}

// The class that colours a rise or a fall in a measure.
function effectOf(direction, rise) {
    if (!rise || direction === "none")
        return "faint";
    return (rise > 0) === (direction === "higher") ? "helped" : "hurt";
}

// The smallest of 1, 2, 5, 10, 20 and so on that is not below the value.
function roundUp(value) {
    const unit = 10 ** Math.floor(Math.log10(value));
    return unit * [1, 2, 5, 10].find(step => step * unit >= value * (1 - 1e-9));
}
