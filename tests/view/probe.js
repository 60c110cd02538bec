// What browser_test.cpp appends to a page, with its own steps: it uses the page as a reader does, and notes what shows.
"use strict";

const probe = {
  notes: {},
  all: (selector) => [...document.querySelectorAll(selector)],

  /** Clicks whatever is on the screen where the first element that has this text is. */
  click(selector, text) {
    const target = probe.all(selector).find((each) => each.textContent.includes(text));
    target.scrollIntoView({ block: "center", inline: "start" });
    const { left, top, height } = target.getBoundingClientRect();
    document.elementFromPoint(left + 5, top + height / 2).dispatchEvent(new MouseEvent("click", { bubbles: true }));
  },

  press(key) {
    document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  },

  /** Notes the text of what can be seen, and passes a test. */
  see(name, selector, test = () => true) {
    probe.notes[name] = probe.all(selector).filter((each) => each.checkVisibility() && test(each)).map((each) => each.textContent).join("\n");
  },

  /** The same for what is painted yellow, whatever its class. */
  yellow(name, selector) {
    probe.see(name, selector, (each) => {
      const colour = each instanceof SVGElement ? getComputedStyle(each.querySelector("polygon, path")).fill : getComputedStyle(each).backgroundColor;
      const [red, green, blue] = colour.match(/\d+/g).map(Number);
      return red > 240 && green > 220 && blue < 170;
    });
  },

  /** Leaves the notes as JSON, in a form that serialising the document does not change. */
  run(steps) {
    try {
      steps();
    } catch (error) {
      probe.notes.error = String(error.stack);
    }
    const json = JSON.stringify(probe.notes).replace(/[<>&\u00a0]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
    document.documentElement.textContent = json;
  },
};
