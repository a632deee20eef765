// Starts the parts of the report page.

function drawSeries(section) {
    const {titles, totals} = readData(section, "series-data");
    const plots = section.querySelector(".plots");
    // All the figures first, since their number decides how wide each is.
    const figures = Object.keys(totals).map(() => append(plots, "figure"));
    Object.entries(totals).forEach(([name, values], index) => {
        append(figures[index], "strong", name);
        const ends = [values[0], values.at(-1)];
        new LineChart(figures[index], 170).draw({
            name, values, labels: titles,
            caption: `${fromTo(...ends)} (${percent(relative(...ends))})`,
            describe: at => `${exact(values[at])} at ${titles[at]}`});
    });
}

document.querySelectorAll(".series").forEach(drawSeries);
for (const section of document.querySelectorAll(".comparison")) {
    const viewers = Array.from(section.querySelectorAll(".code"), each => new CodeViewer(each));
    if (section.querySelector(".shader-data"))
        new Explorer(section, name => viewers[0]?.opener(name));
}
