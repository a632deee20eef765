// Makes elements and reads the page's data. Users' text enters only through textContent.

function append(parent, tag, text = "", className = "") {
    const child = parent.appendChild(document.createElement(tag));
    child.textContent = text;
    if (className)
        child.className = className;
    return child;
}

function appendButton(parent, text, action, className = "link") {
    const button = append(parent, "button", text, className);
    button.onclick = action;
    return button;
}

// The parser knows SVG's namespace, which spares the page from holding its address.
function appendSvg(parent, className) {
    parent.insertAdjacentHTML("beforeend", "<svg></svg>");
    parent.lastChild.setAttribute("class", className);
    return parent.lastChild;
}

function appendShape(svg, tag, attributes, text = "") {
    const shape = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes))
        shape.setAttribute(name, value);
    shape.textContent = text;
    return shape;
}

const readData = (parent, name) => JSON.parse(parent.querySelector("." + name).textContent);

// The inverse of `packed` in document.py.
function unpack(text) {
    const letters = atob(text);
    const bytes = new Uint8Array(letters.length);
    for (let at = 0; at < letters.length; at++)
        bytes[at] = letters.charCodeAt(at);
    const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
    return new Response(stream).json();
}

// Gives a test for names that hold every typed word, in any letter case.
function nameFilter(typed) {
    const words = typed.toLowerCase().split(/\s+/).filter(Boolean);
    return name => words.every(word => name.toLowerCase().includes(word));
}

function onResize(element, action) {
    let width = element.clientWidth;
    new ResizeObserver(() => {
        if (element.clientWidth !== width) {
            width = element.clientWidth;
            action();
        }
    }).observe(element);
}
