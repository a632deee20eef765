// A comparison's scatter plot and histogram. They are canvases, which cost the same for any number
// of shaders.

const BINS_EACH_SIDE = 20;
const MARGIN = {left: 44, right: 28, top: 12, bottom: 28};

const colour = name => getComputedStyle(document.body).getPropertyValue("--" + name);

// Clears a canvas. In what it returns, x and y run from 0 to 1 across the area inside the axes.
function plot(canvas) {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px sans-serif";
    const x = share => MARGIN.left + share * (width - MARGIN.left - MARGIN.right);
    const y = share => height - MARGIN.bottom - share * (height - MARGIN.top - MARGIN.bottom);
    function line(points, name) {
        pen.strokeStyle = colour(name);
        pen.beginPath();
        points.forEach(([across, up]) => pen.lineTo(x(across), y(up)));
        pen.stroke();
    }
    function label(text, left, top, align) {
        pen.fillStyle = colour("faint");
        pen.textAlign = align;
        pen.fillText(text, left, top);
    }
    return {
        pen, x, y, line,
        tickAcross(share, text) {
            line([[share, 0], [share, 1]], "rule");
            label(text, x(share), y(0) + 16, "center");
        },
        tickUp(share, text) {
            line([[0, share], [1, share]], "rule");
            label(text, x(0) - 6, y(share) + 4, "right");
        },
    };
}

// Returns a function from a place on the canvas to the affected shader there, if any.
function drawScatter(canvas, measure) {
    const {pen, x, y, line, tickAcross, tickUp} = plot(canvas);
    // Like a logarithm, but with a place for zero and for negative values.
    const warp = value => Math.asinh(value);
    const values = measure.before.concat(measure.after).filter(value => value !== null);
    const low = warp(values.reduce((least, value) => Math.min(least, value), Infinity)) - 0.2;
    const high = warp(values.reduce((most, value) => Math.max(most, value), -Infinity)) + 0.2;
    const share = value => (warp(value) - low) / (high - low);
    const steps = high - low < 2 ? [1, 1.5, 2, 3, 5, 7] : high - low < 5 ? [1, 2, 5] : [1];
    const ticks = [0];
    for (let unit = 1; share(unit) <= 1; unit *= high - low > 20 ? 100 : 10)
        ticks.push(...steps.map(step => step * unit));
    for (const value of ticks.filter(tick => share(tick) >= 0 && share(tick) <= 1)) {
        tickAcross(share(value), short(value));
        tickUp(share(value), short(value));
    }
    line([[0, 0], [1, 1]], "faint");
    const place = row => [x(share(measure.before[row])), y(share(measure.after[row]))];
    for (const effect of ["faint", "hurt", "helped"]) {
        const drawn = new Set();
        pen.fillStyle = colour(effect);
        pen.globalAlpha = effect === "faint" ? 0.25 : 0.7;
        measure.before.forEach((value, row) => {
            if (value === null || measure.effect(row) !== effect)
                return;
            const [left, top] = place(row).map(Math.round);
            if (drawn.size < drawn.add(left * 1000 + top).size)
                pen.fillRect(left - 2, top - 2, 4, 4);
        });
    }
    return (left, top) => {
        let nearest, reach = 8;
        for (const row of measure.changed) {
            const [across, up] = place(row);
            const distance = Math.hypot(across - left, up - top);
            if (distance < reach)
                [nearest, reach] = [row, distance];
        }
        return nearest;
    };
}

function drawHistogram(canvas, measure) {
    const {pen, x, y, tickAcross, tickUp} = plot(canvas);
    const fractions = measure.changed.map(row => measure.fraction(row));
    const sizes = Float64Array.from(fractions.filter(Number.isFinite), Math.abs).sort();
    // A few outliers would squeeze the rest into one bar, so the outer bars take them in.
    const limit = roundUp(sizes[Math.floor(sizes.length * 0.98)] || 1);
    const bins = new Array(2 * BINS_EACH_SIDE).fill(0);
    for (const fraction of fractions) {
        const steps = Math.ceil(Math.min(Math.abs(fraction) / limit, 1) * BINS_EACH_SIDE);
        bins[fraction < 0 ? BINS_EACH_SIDE - steps : BINS_EACH_SIDE - 1 + steps]++;
    }
    const step = roundUp(Math.max(...bins, 4) / 4);
    const top = step * Math.ceil(Math.max(...bins, 1) / step);
    for (let count = 0; count <= top; count += step)
        tickUp(count / top, short(count));
    ["\u2264 ", "", "", "", "\u2265 "].forEach((sign, index) => tickAcross(
        index / 4, sign + Number((limit * 50 * (index - 2)).toPrecision(3)) + "%"));
    bins.forEach((count, index) => {
        pen.fillStyle = colour(effectOf(measure.direction, index - BINS_EACH_SIDE + 0.5));
        const height = count && Math.max(y(0) - y(count / top), 1);
        pen.fillRect(x(index / bins.length), y(0) - height, x(1 / bins.length) - x(0) - 1, height);
    });
    canvas.dataset.shaders = bins.reduce((sum, count) => sum + count);
}
