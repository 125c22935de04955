// What the buttons do, and their dialogs. Each change ends with a "changed" event on the document.
import { ask, hasToken, signIn } from "./api.js";
import { byId, setText, toast } from "./page.js";

const TITLE_FILE_SIZE = 256 * 1024;

const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

// Shows a dialog until it is cancelled, or `submit` succeeds with its fields and the pressed button's value.
// Resolves to whether it succeeded.
function runDialog(id, submit) {
  const dialog = byId(id);
  const form = dialog.querySelector("form");
  const trouble = dialog.querySelector(".trouble");
  let isBusy = false;
  setText(trouble, "");
  dialog.querySelector("[data-cancel]").onclick = () => dialog.close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    try {
      await submit(form.elements, event.submitter?.value);
      dialog.close("done");
    } catch (error) {
      setText(trouble, sentence(error.message));
    }
    isBusy = false;
  };
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      form.reset();
      resolve(dialog.returnValue === "done");
    };
  });
}

// Resolves to whether the page has the token.
export async function requireToken() {
  if (hasToken()) return true;
  const isSignedIn = await runDialog("token-dialog", (fields) => signIn(fields.token.value.trim()));
  document.dispatchEvent(new Event("changed"));
  return isSignedIn;
}

async function change(action, fields) {
  toast((await ask(action, fields)).message);
  document.dispatchEvent(new Event("changed"));
}

function confirm(action, choice) {
  const verb = action === "purge" ? "Purge" : "Remove";
  const what = [choice.title, choice.channel, choice.version].filter(Boolean).join(" ");
  setText(byId("confirm-heading"), `${verb} ${what}?`);
  setText(byId("confirm"), verb);
  setText(
    byId("confirm-text"),
    action === "purge"
      ? "This drops its pins and deletes it from the cache. The next player to ask fetches it over the uplink again."
      : "The node stops serving it. What is cached stays until it is evicted.",
  );
  return runDialog("confirm-dialog", () => change(action, choice));
}

export async function act(action, choice) {
  if (!(await requireToken())) return;
  if (action === "purge" || action === "remove") await confirm(action, choice);
  else await change(action, choice).catch((error) => toast(sentence(error.message)));
}

export async function showMore(title) {
  if (!(await requireToken())) return;
  setText(byId("more-heading"), title.name);
  setText(byId("more-origins"), `From ${title.origins.join(", ")}`);
  byId("more-remove").hidden = !title.removable;
  byId("more-versions").replaceChildren(...title.releases.map((release) => new Option(release.version)));
  byId("more-dialog").querySelector("[name=channel]").value = title.channels[0]?.name ?? "";
  let next;
  await runDialog("more-dialog", (fields, action) => {
    const release = { channel: fields.channel.value.trim(), version: fields.version.value };
    next = () => act(action, { title: title.name, ...(action === "remove" || action === "check" ? {} : release) });
  });
  await next?.();
}

export async function addTitle() {
  if (!(await requireToken())) return;
  const pieces = (text, separator) => text.split(separator).map((piece) => piece.trim()).filter(Boolean);
  await runDialog("add-dialog", async (fields) => {
    const [file] = fields.file.files;
    if (file.size > TITLE_FILE_SIZE) throw new Error("this is too large for a title file; check that it is the right one");
    await change("add", {
      title_file: await file.text(),
      origins: pieces(fields.origins.value, "\n"),
      channels: pieces(fields.channels.value, /[\s,]/),
      pin: fields.pin.checked,
    });
  });
}
