// A shader's source with each line's cost, beside its assembly before and after. The line that is
// pointed at, or reached by the arrow keys, has its instructions shown.

const CONTEXT_LINES = 2;
const COSTS = ["inst", "cycles"];
let sourceViewCount = 0;

// Scrolls one pane, and never the page.
function reveal(pane, element, centred) {
    const top = element.offsetTop, bottom = top + element.offsetHeight;
    const margin = 2 * element.offsetHeight;
    if (centred)
        pane.scrollTop = top - pane.clientHeight / 3;
    else
        pane.scrollTop = Math.max(Math.min(pane.scrollTop, top - margin),
                                  bottom + margin - pane.clientHeight);
}

function appendCheckbox(parent, text, action) {
    const label = append(parent, "label"), box = append(label, "input");
    label.append(" " + text);
    box.type = "checkbox";
    box.onchange = action;
    return box;
}

// One side's instructions. Each is its text, its cycles, its row, and the rows that called it.
class Listing {
    constructor(parent, title, code, onPoint) {
        Object.assign(this, {title, code, onPoint});
        const box = append(parent, "div", "", `listing ${title.toLowerCase()}`);
        this.heading = append(box, "div", "", "heading");
        this.pane = append(box, "div", "", "pane");
        this.pane.tabIndex = 0;
        this.byRow = new Map();
        code.forEach(([, , ...rows], index) => new Set(rows).forEach(
            row => (this.byRow.get(row) ?? this.byRow.set(row, []).get(row)).push(index)));
    }

    draw(indexes) {
        this.pane.replaceChildren();
        const heading = append(this.pane, "div", "", "instruction heading");
        ["#", "cycles"].forEach(title => append(heading, "span", title, "faint"));
        this.elements = new Map(indexes.map(index => {
            const [text, cycles, row] = this.code[index];
            const element = append(this.pane, "div", "", "instruction");
            append(element, "span", index, "faint");
            append(element, "span", exact(cycles), "faint");
            append(element, "span", text, "text");
            element.onpointermove = () => this.whole && this.onPoint(row, this);
            return [index, element];
        }));
    }

    show(row, cost, whole, scrolls) {
        const indexes = this.byRow.get(row) ?? [];
        if (!whole || !this.whole)
            this.draw(whole ? Array.from(this.code.keys()) : indexes);
        this.whole = whole;
        this.pane.querySelectorAll(".current").forEach(each => each.classList.remove("current"));
        if (whole)
            indexes.forEach(index => this.elements.get(index).classList.add("current"));
        if (indexes.length && scrolls)
            reveal(this.pane, this.elements.get(indexes[0]), true);
        const called = indexes.filter(index => this.code[index][2] !== row).length;
        const facts = cost ? [counted(cost[0], "instruction"), counted(cost[1], "cycle"),
                              `${counted(cost[2], "register")} live`] : [];
        if (called)
            facts.push(`${counted(called, "instruction")} in what it calls`);
        this.heading.replaceChildren();
        append(this.heading, "strong", this.title);
        this.heading.append(" " + (facts.join(", ") || "no instructions"));
    }
}

class SourceView {
    constructor(parent, data) {
        Object.assign(this, data, {id: `source-${sourceViewCount++}`});
        this.sides = ["before", "after"].filter(side => data[side]);
        const controls = append(parent, "div", "", "controls");
        this.drawShortcuts(controls);
        this.wholeSource = appendCheckbox(controls, "Whole source", () => this.drawSource());
        this.wholeListing = appendCheckbox(controls, "Whole assembly", () => this.select(this.row));
        const panes = append(parent, "div", "", "panes");
        this.pane = append(panes, "div", "", "pane source");
        Object.assign(this.pane, {tabIndex: 0, role: "listbox", ariaLabel: "Source lines"});
        this.pane.onkeydown = event => this.press(event);
        const listings = append(panes, "div", "", "listings");
        this.listings = this.sides.map(side => new Listing(
            listings, side === "before" ? "Before" : "After", data[side],
            (row, from) => row === this.row || this.select(row, from)));
        // The rows that the arrow keys stop at.
        this.stops = Array.from(this.rows.keys()).filter(
            row => this.rows[row].edit || this.shortcuts.includes(row)
                || this.listings.some(listing => listing.byRow.has(row)));
        this.row = this.shortcuts[0] ?? this.stops[0];
        this.drawSource();
    }

    fileOf(row) {
        return this.files[Object.keys(this.files).findLast(first => first <= row)];
    }

    // To the lines that changed most or, if none did, to the costliest.
    drawShortcuts(controls) {
        const cycles = row => this.rows[row][this.sides.at(-1)]?.[1] ?? 0;
        this.shortcuts = this.changed.length ? this.changed : Array.from(this.rows.keys())
            .filter(cycles).sort((one, other) => cycles(other) - cycles(one)).slice(0, 4);
        append(controls, "span", this.changed.length ? "Changed most:" : "Costliest:");
        for (const row of this.shortcuts) {
            const {number, edit} = this.rows[row];
            const file = this.fileOf(row).split("/").at(-1);
            const name = (number ? `${file}:${number}` : "driver") + (edit ? ` (${edit})` : "");
            appendButton(controls, name, () => this.select(row), "shortcut");
        }
    }

    drawCost(element, row, index) {
        const values = this.sides.map(side => row[side]?.[index] ?? 0);
        const [was, now] = [values[0], values.at(-1)];
        const text = !row.before && !row.after ? "" : was === now ? exact(now) : fromTo(was, now);
        append(element, "span", text, was === now ? "" : effectOf("lower", now - was));
    }

    drawRow(index) {
        const row = this.rows[index], element = append(this.lines, "div", "", "line");
        Object.assign(element, {id: `${this.id}-${index}`, role: "option"});
        COSTS.forEach((_, cost) => this.drawCost(element, row, cost));
        append(element, "span", row.number || "", "faint");
        const text = append(element, "span", "", "text");
        if (row.oldText !== undefined)
            append(text, "del", row.oldText);
        append(text, !row.edit ? "span" : row.edit === "removed" ? "del" : "ins", row.text);
        element.onpointermove = element.onclick =
            () => index === this.row || this.select(index, this);
        this.elements.set(index, element);
    }

    // Lines that are far from any with a cost or an edit are folded away.
    drawSource() {
        const near = new Set(this.stops.flatMap(row => Array.from(
            {length: 2 * CONTEXT_LINES + 1}, (_, step) => row + step - CONTEXT_LINES)));
        this.pane.replaceChildren();
        this.lines = append(this.pane, "div", "", "lines");
        this.elements = new Map();
        const heading = append(this.lines, "div", "", "line heading");
        [...COSTS, "line", ""].forEach(title => append(heading, "span", title));
        const folded = [];
        const endFold = () => {
            const rows = folded.splice(0);
            if (rows.length <= CONTEXT_LINES)
                rows.forEach(index => this.drawRow(index));
            else
                append(this.lines, "div", `\u22ef ${rows.length} lines`, "fold faint").onclick =
                    () => this.wholeSource.click();
        };
        this.rows.forEach((_, index) => {
            if (index in this.files) {
                endFold();
                append(this.lines, "div", this.files[index], "file");
            }
            if (this.wholeSource.checked || near.has(index) || index === this.row) {
                endFold();
                this.drawRow(index);
            } else {
                folded.push(index);
            }
        });
        endFold();
        this.select(this.row);
    }

    // The pane that the pointer is in, `from`, stays where it is.
    select(row, from, centred = true) {
        this.elements.get(this.row)?.removeAttribute("aria-selected");
        this.row = row;
        const element = this.elements.get(row);
        element.ariaSelected = true;
        this.pane.setAttribute("aria-activedescendant", element.id);
        if (from !== this)
            reveal(this.pane, element, centred);
        this.listings.forEach((listing, side) => listing.show(
            row, this.rows[row][this.sides[side]], this.wholeListing.checked, from !== listing));
    }

    press(event) {
        const {stops} = this;
        const wanted = {ArrowUp: stops.findLast(row => row < this.row), Home: stops[0],
                        ArrowDown: stops.find(row => row > this.row), End: stops.at(-1)};
        if (!(event.key in wanted))
            return;
        event.preventDefault();
        this.select(wanted[event.key] ?? this.row, undefined, false);
    }
}
