// Runs one comparison's cards, shader table and plots. The chosen measure leads all three.

const SHADERS_IN_PAGE = 15;

class Explorer {
    // `codeOf(name)` gives a function that shows a shader's code, if the page has it.
    constructor(section, codeOf) {
        const data = readData(section, "shader-data");
        this.find = name => section.querySelector("." + name);
        this.codeOf = codeOf;
        this.names = data.names;
        this.loopsChanged = new Set(data.loopsChanged);
        this.measures = data.measures.map(each => new Measure(each));
        this.affected = new Set(this.measures.flatMap(each => each.changed));
        this.table = new PagedTable(this.find("shaders"), SHADERS_IN_PAGE);
        this.cards = section.querySelectorAll(".card");
        this.cards.forEach((card, index) => card.onclick = () => this.choose(index));
        this.find("filter").oninput = this.find("effect").onchange = () => this.filter();
        this.choose(0);
        if (this.find("scatter")) {
            this.find("scatter").onmousemove = event => this.point(event, false);
            this.find("scatter").onclick = event => this.point(event, true);
            onResize(this.find("plots"), () => this.drawPlots());
            matchMedia("(prefers-color-scheme: dark)").addEventListener(
                "change", () => this.drawPlots());
        }
    }

    choose(index) {
        this.measure = this.measures[index];
        this.cards.forEach((card, at) => card.ariaPressed = at === index);
        const others = this.measures.filter(each => each !== this.measure);
        this.table.setColumns([
            this.nameColumn(), this.changeColumn(this.measure),
            {...this.valuesColumn(this.measure), key: row => this.measure.after[row] ?? -Infinity},
            ...others.map(each => this.valuesColumn(each))], 1);
        this.filter();
        if (this.find("scatter"))
            this.drawPlots();
    }

    nameColumn() {
        return {title: "Shader", text: true, key: row => this.names[row], draw: (cell, row) => {
            const name = this.names[row], showCode = this.codeOf(name);
            if (showCode)
                appendButton(cell, name, showCode).title = "Show its code";
            else
                cell.textContent = name;
            if (this.loopsChanged.has(row))
                append(cell, "span", " (loops changed)", "faint");
        }};
    }

    changeColumn(measure) {
        const size = row => Math.abs(measure.fraction(row));
        const most = measure.changed.map(size).filter(Number.isFinite)
            .reduce((one, other) => Math.max(one, other), 0);
        return {title: "Change", key: size, draw(cell, row) {
            if (!size(row))
                return;
            cell.className = measure.effect(row);
            append(cell, "strong", percent(measure.fraction(row)));
            append(append(cell, "span", "", "bar"), "span").style.width =
                100 * Math.min(size(row) / most, 1) + "%";
        }};
    }

    valuesColumn(measure) {
        return {title: measure.name, key: row => Math.abs(measure.fraction(row)), draw(cell, row) {
            cell.textContent = measure.describe(row);
            cell.className = measure.effect(row);
            if (measure.fraction(row))
                cell.title = percent(measure.fraction(row));
        }};
    }

    filter() {
        const matches = nameFilter(this.find("filter").value), effect = this.find("effect").value;
        const wanted = row => effect === "affected" ? this.affected.has(row)
            : effect === "all" || this.measure.effect(row) === effect;
        this.table.setRows(
            Array.from(this.names.keys()).filter(row => wanted(row) && matches(this.names[row])),
            this.affected.size || effect === "all" ? "No shader matches." : "No count changed.");
    }

    drawPlots() {
        this.find("chosen").textContent = this.measure.name;
        this.rowAt = drawScatter(this.find("scatter"), this.measure);
        drawHistogram(this.find("histogram"), this.measure);
    }

    point(event, clicked) {
        const row = this.rowAt(event.offsetX, event.offsetY);
        if (row === undefined)
            return;
        this.find("pointed").textContent = `${this.names[row]}: ${this.measure.describe(row)}`;
        if (clicked) {
            this.find("filter").value = this.names[row];
            this.filter();
            this.find("filter").focus();
        }
    }
}
