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

// As it is now and as an admin sees it, which the page's last status may not be.
async function readTitle(name) {
  const title = (await ask("status")).titles.find((it) => it.name === name);
  if (!title) throw new Error("the node no longer has this title");
  return title;
}

async function describePurge({ title, channel, version }) {
  const isChosen = (it) => (!channel || it.channel === channel.toLowerCase()) && (!version || it.version === version);
  const pinned = (await readTitle(title)).releases.filter((it) => it.pinned && isChosen(it));
  const versions = version ? `version ${version}` : "all versions";
  return [
    `This deletes ${versions} on ${channel || "all channels"} from the cache.`,
    pinned.length > 0 && `Pinned, and deleted too: ${pinned.map((it) => `${it.version} (${it.channel})`).join(", ")}.`,
    "The next player to ask fetches it over the uplink again.",
  ].filter(Boolean).join(" ");
}

async function confirm(action, choice) {
  const verb = action === "purge" ? "Purge" : "Remove";
  const what = [choice.title, choice.channel, choice.version].filter(Boolean).join(" ");
  setText(byId("confirm-heading"), `${verb} ${what}?`);
  setText(byId("confirm"), verb);
  setText(
    byId("confirm-text"),
    action === "purge" ? await describePurge(choice) : "The node stops serving it. What is cached stays until it is evicted.",
  );
  await runDialog("confirm-dialog", () => change(action, choice));
}

const showFailure = (error) => void toast(sentence(error.message));

export async function act(action, choice) {
  if (!(await requireToken())) return;
  const needsConfirmation = action === "purge" || action === "remove";
  await (needsConfirmation ? confirm : change)(action, choice).catch(showFailure);
}

export async function showMore(name) {
  if (!(await requireToken())) return;
  const title = await readTitle(name).catch(showFailure);
  if (!title) return;
  setText(byId("more-heading"), title.name);
  setText(byId("more-origins"), `From ${title.origins.join(", ")}`);
  byId("more-remove").hidden = !title.removable;
  byId("more-channels").replaceChildren(...title.channels.map((channel) => new Option(channel.name)));
  byId("more-versions").replaceChildren(...title.releases.map((release) => new Option(release.version)));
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
