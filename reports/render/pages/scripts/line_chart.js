// Draws a value over a row of runs. NaN stands for a run that has none, and gets no point.

function extent(values) {
    const known = Array.from(values).filter(Number.isFinite);
    return known.length ? [Math.min(...known), Math.max(...known)] : [0, 0];
}

// A line through the known values. Its first point is doubled, so that one alone shows as a dot.
function appendTrace(svg, values, x, y) {
    const points = Array.from(values).flatMap(
        (value, at) => Number.isNaN(value) ? [] : `${x(at).toFixed(1)},${y(value).toFixed(1)}`);
    appendShape(svg, "polyline", {class: "trace", points: [points[0], ...points].join(" ")});
}

function appendSparkline(parent, values, effect) {
    const svg = appendSvg(parent, `sparkline ${effect}`);
    svg.setAttribute("viewBox", "0 0 1000 100");
    svg.setAttribute("preserveAspectRatio", "none");
    svg.ariaHidden = true;
    const [low, high] = extent(values);
    appendTrace(svg, values, at => 1000 * at / Math.max(values.length - 1, 1),
                value => high > low ? 95 - 90 * (value - low) / (high - low) : 50);
}

// Round values that take in all the others.
function axisTicks(values) {
    const [low, high] = extent(values);
    if (low === high)
        return [low];
    const whole = Number.isInteger(low) && Number.isInteger(high);
    const step = Math.max(roundUp((high - low) / 5), whole ? 1 : 0);
    const first = Math.floor(low / step);
    return Array.from({length: Math.ceil(high / step) - first + 1}, (_, at) => (first + at) * step);
}

// Long names often differ only in their ends, as nightly-2027-01-31 does from the next night's.
function shortLabels(labels) {
    const heads = labels.map(label => label.length > 12 ? label.slice(0, 11) + "\u2026" : label);
    return new Set(heads).size === new Set(labels).size ? heads
        : labels.map(label => label.length > 12 ? "\u2026" + label.slice(-11) : label);
}

// The pointer and the arrow keys pick a run, and the caption tells of it.
class LineChart {
    constructor(parent, height, onChoose = at => this.choose(at)) {
        Object.assign(this, {height, onChoose});
        this.svg = appendSvg(parent, "chart");
        this.caption = append(parent, "figcaption");
        this.svg.style.height = height + "px";
        this.svg.tabIndex = 0;
        this.svg.role = "slider";
        this.svg.onpointermove = event => this.point(this.runAt(event));
        this.svg.onpointerleave = () => this.point(undefined);
        this.svg.onclick = event => this.onChoose(this.runAt(event));
        this.svg.onkeydown = event => this.press(event);
        onResize(parent, () => this.series && this.draw(this.series));
    }

    // `series` has a `name`, `values`, `labels`, and a `caption` that gives way to `describe(at)`.
    // It may also have, for each run, whether it is `partial`, has a new `setup` or a `fault`, and
    // the share that it `covers`.
    draw(series) {
        this.series = series;
        const {svg, height} = this, {values} = series, labels = shortLabels(series.labels);
        const ticks = axisTicks(values);
        const left = 12 + 7 * Math.max(...ticks.map(tick => exact(tick).length));
        const width = Math.max(svg.clientWidth - left - 4, 1);
        const top = series.fault ? 22 : 10, bottom = height - (series.covers ? 50 : 26);
        const pitch = width / values.length;
        const x = at => left + pitch * (at + 0.5);
        const y = value => ticks.length === 1 ? (top + bottom) / 2
            : bottom - (bottom - top) * (value - ticks[0]) / (ticks.at(-1) - ticks[0]);
        Object.assign(this, {left, pitch, x});
        const shape = (...words) => appendShape(svg, ...words);
        const upright = (at, kind) => shape(
            "line", {class: kind, x1: x(at), x2: x(at), y1: top, y2: height - 20});
        svg.replaceChildren();
        svg.ariaLabel = `${series.name}, by run`;
        for (const tick of ticks) {
            shape("line", {class: "grid", x1: left, x2: left + width, y1: y(tick), y2: y(tick)});
            shape("text", {x: left - 6, y: y(tick) + 4, "text-anchor": "end"}, exact(tick));
        }
        const stride = Math.ceil((14 + 7 * Math.max(...labels.map(label => label.length))) / pitch);
        values.forEach((_, at) => {
            if (series.setup?.[at])
                upright(at - 0.5, "setup");
            if (series.fault?.[at])
                shape("text", {class: "fault", x: x(at), y: 14, "text-anchor": "middle"}, "\u00d7");
            if (series.covers)
                this.drawCoverage(at, series.covers[at]);
            if (at % stride === 0 && x(at) + 3.5 * labels[at].length <= left + width + 4)
                shape("text", {x: x(at), y: height - 6, "text-anchor": "middle"}, labels[at]);
        });
        appendTrace(svg, values, x, y);
        const radius = Math.min(Math.max(pitch / 3, 1), 3.5);
        values.forEach((value, at) => {
            const partial = series.partial?.[at];
            if (!Number.isNaN(value))
                shape("circle", {class: partial ? "point partial" : "point", cx: x(at),
                                 cy: y(value), r: partial ? Math.max(radius, 2.5) : radius});
        });
        this.hover = upright(0, "hover");
        this.cursor = upright(0, "cursor");
        this.choose(this.chosen < values.length ? this.chosen : undefined);
    }

    drawCoverage(at, share) {
        const width = Math.min(this.pitch - (this.pitch > 4 ? 1 : 0), 24), base = this.height - 22;
        for (const [kind, height] of [["uncovered", 18], ["covered", 18 * share]])
            appendShape(this.svg, "rect", {
                class: kind, x: this.x(at) - width / 2, y: base - height, width, height});
    }

    clamp(at) {
        return Math.min(Math.max(at, 0), this.series.values.length - 1);
    }

    runAt(event) {
        const across = event.clientX - this.svg.getBoundingClientRect().left;
        return this.clamp(Math.floor((across - this.left) / this.pitch));
    }

    place(line, at) {
        line.style.display = at === undefined ? "none" : "";
        for (const end of at === undefined ? [] : ["x1", "x2"])
            line.setAttribute(end, this.x(at));
    }

    point(at) {
        this.place(this.hover, at);
        const told = at ?? this.chosen;
        this.caption.textContent = told === undefined ? this.series.caption
            : this.series.describe(told);
    }

    choose(at) {
        this.chosen = at;
        this.place(this.cursor, at);
        this.point(undefined);
        const last = this.series.values.length - 1;
        Object.assign(this.svg, {ariaValueMin: 0, ariaValueMax: last, ariaValueNow: at ?? last,
                                 ariaValueText: this.caption.textContent});
    }

    press(event) {
        const count = this.series.values.length;
        const wanted = {ArrowLeft: (this.chosen ?? count) - 1, ArrowRight: (this.chosen ?? -1) + 1,
                        Home: 0, End: count - 1, Escape: undefined};
        if (!(event.key in wanted) || event.altKey || event.metaKey)
            return;
        event.preventDefault();
        this.onChoose(event.key === "Escape" ? undefined : this.clamp(wanted[event.key]));
    }
}
