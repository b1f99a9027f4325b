// The activity of each rank or thread over time.

// One for each lane in each step, with the rate of each activity.
function timelineBars({steps, activities, inSeconds}) {
    return steps.flatMap(step => step.bars.map(([lane, amounts, ipc, gc]) => {
        const isComparable = i => inSeconds || activities[i] !== "blocked";
        const rates = amounts.map((value, i) => isComparable(i) ? value / (step.to - step.from) : 0);
        return {step, lane, ipc, gc, rates};
    }));
}

// A rank may have several threads. Noise in a few short steps must not shrink all the others.
function fullLane(bars, inSeconds) {
    const sums = bars.map(bar => sum(bar.rates)).sort((a, b) => a - b);
    return inSeconds ? Math.max(1, Math.round(sums[Math.floor(0.98 * sums.length)])) : sums.at(-1);
}

function barText({step, lane, ipc, gc, rates}, {lanes, activities, inSeconds}) {
    const rateText = rate => inSeconds ? `${figure(100 * rate)}% of the time`
                                       : `${percent(rate * (step.to - step.from))} of ${recording.event}`;
    return [
        `${lanes[lane]}, ${seconds(step.from)} to ${seconds(step.to)}`,
        ...rates.map((rate, i) => rate > 0 && `${ACTIVITY_NAMES[activities[i]]}: ${rateText(rate)}`),
        gc > 0 && `${ACTIVITY_NAMES.gc}: ${amount(gc * 1e9, "ns")}`,
        ipc && `IPC ${figure(ipc, 2)}`,
    ].filter(Boolean).join("\n");
}

function timelineView(timeline) {
    const {lanes, activities, steps, from, to, delay, paused, inSeconds, joined} = timeline;
    const numbers = Object.keys(lanes).map(Number);
    const bars = timelineBars(timeline), full = fullLane(bars, inSeconds);

    const width = chartWidth(), left = labelWidth(Object.values(lanes));
    const height = Math.max(20, Math.min(96, 320 / numbers.length)), room = height - 4;
    const bottom = numbers.length * height, end = Math.max(to, steps.at(-1).to);
    const xOf = time => left + (width - left - 24) * Math.max(time - from, 0) / (end - from);
    const baseOf = lane => numbers.indexOf(lane) * height + room;

    function stack(bar) {
        const unit = room / Math.max(full, sum(bar.rates)), x = xOf(bar.step.from);
        const pieces = bar.rates.map((rate, i) => rate > 0 && svg("rect", {
            class: `bar ${activities[i]}`, x, width: xOf(bar.step.to) - x, height: rate * unit,
            y: baseOf(bar.lane) - unit * sum(bar.rates.slice(0, i + 1))}));
        const label = lanes[bar.lane].replace(" thread", ", thread");
        return leadingTo(tipped(svg("g", {}, pieces), barText(bar, timeline)),
                         choiceNamed(label) && choosing(label));
    }

    // Pauses are dated by their middle, so one that is longer than its step spreads to both sides.
    function pause({step, lane, gc}) {
        const length = step.to - step.from, spread = Math.max(gc - length, 0) / 2;
        const x = xOf(step.from - spread), tall = Math.max(2, room * Math.min(gc / length, 1));
        return svg("rect", {class: "bar gc", x, y: baseOf(lane) - tall, height: tall,
                            width: xOf(Math.min(step.to + spread, end)) - x});
    }

    const cells = numbers.map(lane => bars.filter(bar => bar.lane === lane).map(stack));
    const pauses = bars.filter(bar => bar.gc > 0).map(pause);
    const chart = canvas(width, bottom + 20,
        numbers.map((lane, row) => [
            svg("rect", {class: "lane", x: left, y: row * height, width: xOf(end) - left, height: room}),
            rowLabel(lanes[lane], left, row * height + room / 2 + 4)]),
        cells, pauses, timeAxis(from, end, xOf, bottom + 14));

    const seen = activities.filter((_, i) => bars.some(bar => bar.rates[i] > 0));
    const named = pauses.length > 0 ? [...seen, "gc"] : seen;
    return [
        html("div", {class: "tools"},
             note(inSeconds ? `A full lane is ${counted(full, "CPU")} or more` : `The rate of ${recording.event}`),
             legend(named.map(name => [name, ACTIVITY_NAMES[name]]))),
        navigable(chart, cells, "Timeline"),
        delay > from && note(`Nothing was measured before ${seconds(delay)}.`),
        paused && note("Measuring was paused at times, so a gap need not be idle."),
        joined && note("Neighbouring steps are joined; timeline.csv has each."),
    ];
}
