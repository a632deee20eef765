// A table that sorts by any column and shows one page at a time, so that the document stays small
// however many rows there are.
//
// A column has a `title` and `draw(cell, row)`. With `key(row)` it can be sorted by: largest first,
// or in rising order if it is `text`. Rows that tie stay in the order in which they were given.

class PagedTable {
    constructor(parent, pageRows) {
        this.pageRows = pageRows;
        parent.classList.add("paged");
        const scroll = append(parent, "div", "", "scroll");
        scroll.tabIndex = 0;
        const table = append(scroll, "table");
        this.heading = append(append(table, "thead"), "tr");
        this.body = append(table, "tbody");
        const controls = append(parent, "div", "", "controls");
        this.previous = appendButton(controls, "Previous", () => this.turn(-1), "previous");
        this.next = appendButton(controls, "Next", () => this.turn(1), "next");
        this.count = append(controls, "span", "", "count faint");
        this.count.role = "status";
        // Called with a page's rows before they are drawn.
        this.prepare = () => {};
    }

    setColumns(columns, sorted) {
        this.columns = columns;
        this.heading.replaceChildren();
        columns.forEach((column, index) => {
            const cell = append(this.heading, "th", "", column.text ? "text" : "");
            if (column.key)
                appendButton(cell, column.title, () => this.sortBy(index), "");
            else
                cell.textContent = column.title;
        });
        this.sorted = sorted;
        this.descending = !columns[sorted].text;
    }

    // `none` is what to say if there are no rows.
    setRows(rows, none = "None") {
        Object.assign(this, {given: rows, none});
        const keys = Array.from(rows, this.columns[this.sorted].key);
        const sign = this.descending ? -1 : 1;
        this.rows = Array.from(keys.keys())
            .sort((one, other) => sign * ((keys[one] > keys[other]) - (keys[one] < keys[other])))
            .map(index => rows[index]);
        Array.from(this.heading.children).forEach((cell, index) => cell.ariaSort =
            index !== this.sorted ? null : this.descending ? "descending" : "ascending");
        this.show(0);
    }

    sortBy(index) {
        this.descending = index === this.sorted ? !this.descending : !this.columns[index].text;
        this.sorted = index;
        this.setRows(this.given, this.none);
    }

    turn(pages) {
        const first = this.first + pages * this.pageRows;
        if (first >= 0 && first < this.rows.length)
            this.show(first);
    }

    show(first) {
        this.first = first;
        const page = this.rows.slice(first, first + this.pageRows);
        this.prepare(page);
        this.body.replaceChildren();
        for (const row of page) {
            const line = append(this.body, "tr");
            for (const column of this.columns)
                column.draw(append(line, "td", "", column.text ? "text" : ""), row);
        }
        const fits = this.rows.length <= this.pageRows;
        this.heading.hidden = !page.length;
        this.previous.hidden = this.next.hidden = fits;
        this.count.textContent = !page.length ? this.none : fits ? ""
            : `${exact(first + 1)} to ${exact(first + page.length)} of ${exact(this.rows.length)}`;
        // A button that was really disabled would lose the keyboard's focus.
        this.previous.ariaDisabled = first === 0;
        this.next.ariaDisabled = first + this.pageRows >= this.rows.length;
    }
}
