// One measure of a comparison: each shader's value before and after, or null if it is not counted.

class Measure {
    constructor({name, direction, before, changed, after}) {
        Object.assign(this, {name, direction, before, changed, after: before.slice()});
        changed.forEach((row, index) => this.after[row] = after[index]);
    }

    fraction(row) {
        return relative(this.before[row], this.after[row]);
    }

    effect(row) {
        return effectOf(this.direction, this.after[row] - this.before[row]);
    }

    describe(row) {
        const [before, after] = [this.before[row], this.after[row]];
        return before === null ? "" : before === after ? exact(before) : fromTo(before, after);
    }
}
