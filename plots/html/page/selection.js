// The choice of one step, rank or thread, whose code the page then shows in place of the whole run's.
const CHOICES = recording.selections.choices;

const choiceNamed = name => CHOICES.find(choice => choice.name === name);
const chosen = () => choiceNamed(addressed("of"));

// It has `functions`, `lines`, `modules` and `flame`.
const shownCode = () => chosen()?.code ?? recording;

const unpackChoice = choice => unpack(choice.packed).then(code => Object.assign(choice, {code}));

const choosing = name => ({of: name, at: "functions", zoom: null});
const choiceLink = (text, name) => choiceNamed(name) ? link(text, choosing(name)) : text;

// What follows a title such as "Functions".
const ofChoice = () => chosen() ? ` of ${chosen().name}` : "";
const ofWholeRun = () => chosen() ? " of the whole run" : "";

function choiceNote() {
    const name = addressed("of");
    if (name === null)
        return null;
    if (!chosen())
        return html("p", {class: "warning"}, `This page has no "${name}", so it shows the whole run.`);
    return html("p", {class: "chosen"}, `Shares are of the ${recording.event} of ${name} alone. `,
                !medium.isPaper && link("Show the whole run", {of: null, zoom: null}));
}

function optionText({name, kind, step, command}) {
    const listed = kind === "step" && recording.steps?.listed.find(each => each.step === step);
    const detail = listed ? listed.command : kind !== "rank" && command;
    return detail ? `${name}: ${detail.slice(0, 40)}` : name;
}

function fillChooser(chooser) {
    const groups = Array.from(groupBy(CHOICES, "kind"), ([kind, choices]) => {
        const isPart = recording.selections.leftOut[kind];
        const label = isPart ? `${choices.length} of the ${kind}s; report --where has any` : `${kind}s`;
        return html("optgroup", {label},
                    choices.map(choice => html("option", {value: choice.name}, optionText(choice))));
    });

    fill(chooser, {onchange: () => go(choosing(chooser.value))},
         [html("option", {value: ""}, "whole run"), groups]);
    chooser.hidden = CHOICES.length === 0;
}
