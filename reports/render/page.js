// Draws the HTML report's plots and runs its shader table. Plots are canvases and the table shows
// one page at a time, so the document stays small however many shaders there are. Names reach it
// only through textContent.
"use strict";

const PAGE_ROWS = 100;
const BINS_EACH_SIDE = 20;
const MARGIN = {left: 72, right: 24, top: 12, bottom: 28};

const colour = name => getComputedStyle(document.body).getPropertyValue("--" + name);
const short = value => value.toLocaleString("en", {notation: "compact", maximumFractionDigits: 2});
const exact = value => String(Number(value.toFixed(6)));

function percent(fraction) {
    if (!Number.isFinite(fraction))
        return "from zero";
    const size = Math.abs(fraction) < 0.0001 ? "<.01" : Math.abs(fraction * 100).toFixed(2);
    return (fraction < 0 ? "-" : "+") + size + "%";
}

function append(parent, tag, text = "", className = "") {
    const child = parent.appendChild(document.createElement(tag));
    child.textContent = text;
    child.className = className;
    return child;
}

// Clears a canvas. In what it returns, x and y run from 0 to 1 across the area inside the axes.
function plot(canvas, width, height) {
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    canvas.style.width = width + "px";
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

class Measure {
    constructor({name, direction, before, changed, after}) {
        Object.assign(this, {name, direction, before, changed, after: before.slice()});
        changed.forEach((row, index) => this.after[row] = after[index]);
    }

    fraction(row) {
        const change = this.after[row] - this.before[row];
        return change && change / Math.abs(this.before[row]);
    }

    effectOf(rise) {
        if (!rise || this.direction === "none")
            return "faint";
        return (rise > 0) === (this.direction === "higher") ? "helped" : "hurt";
    }

    effect(row) {
        return this.effectOf(this.after[row] - this.before[row]);
    }

    describe(row) {
        const [before, after] = [this.before[row], this.after[row]];
        if (before === null)
            return "";
        return before === after ? exact(before)
            : `${exact(before)} \u2192 ${exact(after)} (${percent(this.fraction(row))})`;
    }
}

// Returns a function from a place on the canvas to the affected shader there, if any.
function drawScatter(canvas, measure) {
    const {pen, x, y, line, tickAcross, tickUp} = plot(canvas, 460, 400);
    // Like a logarithm, but with a place for zero and for negative values.
    const warp = value => Math.asinh(value);
    const values = measure.before.concat(measure.after);
    const low = warp(values.reduce((least, value) => Math.min(least, value), 0));
    const high = warp(values.reduce((most, value) => Math.max(most, value), 1));
    const share = value => (warp(value) - low) / (high - low);
    for (let value = 0; share(value) <= 1; value = value * (high > 20 ? 100 : 10) || 1) {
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

// The smallest of 1, 2, 5, 10, 20 and so on that is not below the value.
function roundUp(value) {
    const unit = 10 ** Math.floor(Math.log10(value));
    return unit * [1, 2, 5, 10].find(step => step * unit >= value * (1 - 1e-9));
}

function drawHistogram(canvas, measure) {
    const {pen, x, y, tickAcross, tickUp} = plot(canvas, 620, 400);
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
        pen.fillStyle = colour(measure.effectOf(index - BINS_EACH_SIDE + 0.5));
        const height = count && Math.max(y(0) - y(count / top), 1);
        pen.fillRect(x(index / bins.length), y(0) - height, x(1 / bins.length) - x(0) - 1, height);
    });
    canvas.dataset.shaders = bins.reduce((sum, count) => sum + count);
}

class Explorer {
    constructor(section) {
        const data = JSON.parse(section.querySelector(".shader-data").textContent);
        this.find = name => section.querySelector("." + name);
        this.names = data.names;
        this.lowered = data.names.map(name => name.toLowerCase());
        this.measures = data.measures.map(each => new Measure(each));
        this.affected = new Set(this.measures.flatMap(each => each.changed));
        const heading = append(this.find("shaders").tHead, "tr");
        [{name: "Shader"}, ...this.measures].forEach((each, column) => {
            append(append(heading, "th"), "button", each.name).onclick = () => this.sortBy(column);
        });
        const choice = this.find("measure");
        this.measures.forEach(each => append(choice, "option", each.name));
        choice.selectedIndex = Math.max(this.measures.findIndex(each => each.changed.length), 0);
        choice.onchange = () => this.choose();
        this.find("filter").oninput = this.find("effect").onchange = () => this.filter();
        this.find("previous").onclick = () => this.show(this.first - PAGE_ROWS);
        this.find("next").onclick = () => this.show(this.first + PAGE_ROWS);
        this.find("scatter").onmousemove = event => this.point(event, false);
        this.find("scatter").onclick = event => this.point(event, true);
        this.choose();
    }

    choose() {
        const index = this.find("measure").selectedIndex;
        this.measure = this.measures[index];
        this.rowAt = drawScatter(this.find("scatter"), this.measure);
        drawHistogram(this.find("histogram"), this.measure);
        this.column = undefined;
        this.sortBy(index + 1);
    }

    point(event, clicked) {
        const row = this.rowAt(event.offsetX, event.offsetY);
        if (row === undefined)
            return;
        this.find("pointed").textContent = `${this.names[row]}: ${this.measure.describe(row)}`;
        if (clicked) {
            this.find("filter").value = this.names[row];
            this.filter();
        }
    }

    // Column 0 is the name. A measure sorts by relative change, then by size.
    sortBy(column) {
        this.descending = column === this.column ? !this.descending : column > 0;
        this.column = column;
        const measure = this.measures[column - 1];
        const keys = measure ? this.names.map((_, row) => measure.fraction(row)) : this.names;
        const rising = (one, other) => (keys[one] > keys[other]) - (keys[one] < keys[other])
            || (measure ? measure.after[one] - measure.after[other] : 0);
        this.order = Array.from(this.names.keys()).sort(
            this.descending ? (one, other) => rising(other, one) : rising);
        this.find("shaders").querySelectorAll("th").forEach((cell, index) => cell.setAttribute(
            "aria-sort", index !== column ? "none" : this.descending ? "descending" : "ascending"));
        this.filter();
    }

    filter() {
        const words = this.find("filter").value.toLowerCase().split(/\s+/);
        const effect = this.find("effect").value;
        const wanted = row => effect === "all"
            || (effect === "affected" ? this.affected.has(row) : this.measure.effect(row) === effect);
        this.rows = this.order.filter(
            row => wanted(row) && words.every(word => this.lowered[row].includes(word)));
        this.show(0);
    }

    show(first) {
        this.first = first;
        const page = this.rows.slice(first, first + PAGE_ROWS);
        const body = this.find("shaders").tBodies[0];
        body.replaceChildren();
        for (const row of page) {
            const line = append(body, "tr");
            append(line, "td", this.names[row]);
            this.measures.forEach(each => append(line, "td", each.describe(row), each.effect(row)));
        }
        this.find("count").textContent =
            page.length ? `${first + 1} to ${first + page.length} of ${this.rows.length}` : "none";
        this.find("previous").disabled = first === 0;
        this.find("next").disabled = first + PAGE_ROWS >= this.rows.length;
    }
}

function drawHistory(parent, {titles, totals}) {
    for (const [name, values] of Object.entries(totals)) {
        const figure = append(parent, "figure");
        const caption = append(figure, "figcaption", name);
        const canvas = append(figure, "canvas");
        const {pen, x, y, line, tickAcross, tickUp} = plot(canvas, 420, 200);
        const [low, high] = [Math.min(...values), Math.max(...values)];
        const up = value => high > low ? (value - low) / (high - low) : 0.5;
        const points = values.map((value, run) => [run / (values.length - 1), up(value)]);
        new Set([low, high]).forEach(value => tickUp(up(value), exact(value)));
        points.forEach(([across], run) => {
            if (run % Math.ceil(values.length / 5) === 0)
                tickAcross(across, titles[run].slice(0, 7));
        });
        line(points, "text");
        pen.fillStyle = colour("text");
        points.forEach(([across, height]) => pen.fillRect(x(across) - 2, y(height) - 2, 5, 5));
        canvas.onmousemove = event => {
            const run = Math.round((event.offsetX - x(0)) / (x(1) - x(0)) * (values.length - 1));
            if (run in values)
                caption.textContent = `${name}: ${exact(values[run])} at ${titles[run].slice(0, 30)}`;
        };
    }
}

for (const data of document.querySelectorAll(".history-data"))
    drawHistory(data.parentNode.querySelector(".history"), JSON.parse(data.textContent));
for (const data of document.querySelectorAll(".shader-data"))
    new Explorer(data.closest("section"));
