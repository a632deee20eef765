// Shows one of the most changed shaders at a time, and unpacks its source when it is first shown.

class CodeViewer {
    constructor(element) {
        this.element = element;
        this.choice = element.querySelector("select");
        this.shaders = Array.from(element.querySelectorAll(".shader-code"));
        this.choice.onchange = () => this.show(this.choice.selectedIndex);
        this.show(0);
    }

    async show(index) {
        this.choice.selectedIndex = index;
        this.shaders.forEach((shader, at) => shader.hidden = at !== index);
        const shader = this.shaders[index], view = shader.querySelector(".source-view");
        if (!view) {
            shader.querySelector(".diff").open = true;
        } else if (view.ariaBusy === null) {
            view.ariaBusy = true;
            new SourceView(view, await unpack(readData(shader, "source-data")));
            view.ariaBusy = false;
        }
    }

    // A function that takes the reader to a shader's code, if it is here.
    opener(name) {
        const index = this.shaders.findIndex(shader => shader.dataset.name === name);
        return index < 0 ? undefined : () => {
            this.show(index);
            this.choice.focus({preventScroll: true});
            this.element.scrollIntoView();
        };
    }
}
