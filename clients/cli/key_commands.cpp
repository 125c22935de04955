#include <cmath>

#include "clients/cli/commands.h"
#include "clients/cli/key_passphrase.h"
#include "clients/cli/key_printer.h"
#include "clients/cli/typed_file.h"
#include "engine/keys/refresh.h"
#include "engine/publish/keygen.h"
#include "protocol/limits.h"
#include "protocol/names.h"
#include "protocol/time_text.h"
#include "protocol/title_file.h"

namespace shoal::cli {
namespace {

// What only these commands take.
struct Typed {
  bool encrypts = false;
  std::vector<std::string> add_roots;
  std::vector<std::string> add_signers;
  std::vector<std::string> remove_roots;
  std::vector<std::string> remove_signers;
  std::vector<std::string> revoke;
  double threshold = 0;
  std::vector<std::string> root_keys;
  std::vector<std::string> kept_channels;
  std::string request;
  std::vector<std::string> requests;
  std::string expires;
};

PublicKey read_public_key(const std::string& path) {
  return read_typed_file(path, PublicKey::from_pem);
}

// A key that is lost can still be named, by the id that `keys list` shows.
std::string read_key_id(const std::string& typed) {
  const bool is_id =
      typed.size() >= kShortIdSize && typed.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos;
  return is_id ? fold_case(typed) : read_public_key(typed).id().hex();
}

template <typename Read>
auto read_each(const std::vector<std::string>& words, Read read) {
  std::vector<decltype(read(words.front()))> items;
  items.reserve(words.size());
  for (const std::string& word : words) items.push_back(read(word));
  return items;
}

KeyChange key_change(const Typed& typed) {
  if (typed.threshold != std::floor(typed.threshold))
    fail(ErrorCode::usage, "--threshold must be a whole number");
  return {read_each(typed.add_roots, read_public_key),
          read_each(typed.add_signers, read_public_key),
          read_each(typed.remove_roots, read_key_id),
          read_each(typed.remove_signers, read_key_id),
          read_each(typed.revoke, read_key_id),
          typed.threshold > 0 ? std::optional(static_cast<uint32_t>(typed.threshold)) : std::nullopt};
}

KeyRequest read_request(const std::string& path) {
  return read_typed_file(path, [](std::string_view text) { return KeyRequest::parse(as_bytes(text)); });
}

Resigning resigning(const Arguments& arguments, const Typed& typed) {
  return {arguments.signing.key.empty() ? std::nullopt : std::optional(read_signing_key(arguments.signing)),
          read_each(typed.kept_channels, to_channel_name)};
}

Outcome apply(Context& context, const Arguments& arguments, const Typed& typed, const KeyRequest& request) {
  return {format_keys(arguments, apply_key_request(context, repository_address(arguments), request,
                                                   resigning(arguments, typed)))};
}

// Signs with the root keys at hand, and then either applies the request or writes it out for the others.
Outcome pursue(Context& context, const Arguments& arguments, const Typed& typed, KeyRequest request) {
  const Path file = to_path(typed.request);
  if (typed.request.empty() && typed.root_keys.empty())
    fail(ErrorCode::usage,
         "give the root keys with --root-key, or write a request for their holders with --request");
  if (!typed.request.empty() && context.fs.info(file).exists())
    fail(ErrorCode::usage, "{} exists, and is not overwritten; choose another name", typed.request);
  if (!typed.request.empty() && (!arguments.signing.key.empty() || !typed.kept_channels.empty()))
    fail(ErrorCode::usage, "--request signs no channel; give --key and --keep-channel to `shoal keys apply`");
  for (const std::string& name : typed.root_keys) request.sign(read_private_key(name, arguments.signing));
  if (typed.request.empty()) return apply(context, arguments, typed, request);
  save_file(context.fs, context.fs.resolve(file), request.encode());
  return {format_request(arguments, request)};
}

Outcome run_keygen(Context& context, const Arguments& arguments, const Typed& typed) {
  const std::string public_file = arguments.signing.key + ".pub";
  const bool encrypts = typed.encrypts || !arguments.signing.passphrase_files.empty();
  write_new_key(context.fs, to_path(arguments.signing.key), to_path(public_file),
                encrypts ? choose_passphrase(arguments.signing) : "");
  return {format_new_key(arguments, public_file, read_public_key(public_file), encrypts)};
}

Outcome run_list(Context& context, const Arguments& arguments, const Typed& /*typed*/) {
  return {format_keys(arguments, list_keys(context, repository_address(arguments)))};
}

Outcome run_init(Context& context, const Arguments& arguments, const Typed& typed) {
  return pursue(
      context, arguments, typed,
      request_first_keys(context, repository_address(arguments), arguments.title, key_change(typed)));
}

Outcome run_rotate(Context& context, const Arguments& arguments, const Typed& typed) {
  const KeySet trust = read_typed_file(arguments.trust, parse_title_file).trust;
  return pursue(context, arguments, typed,
                request_next_keys(context, repository_address(arguments), trust, key_change(typed)));
}

Outcome run_review(Context& /*context*/, const Arguments& arguments, const Typed& typed) {
  return {format_request(arguments, read_request(typed.request))};
}

Outcome run_sign(Context& context, const Arguments& arguments, const Typed& typed) {
  KeyRequest request = read_request(typed.request);
  request.sign(read_signing_key(arguments.signing));
  save_file(context.fs, context.fs.resolve(to_path(typed.request)), request.encode());
  return {format_request(arguments, request)};
}

Outcome run_apply(Context& context, const Arguments& arguments, const Typed& typed) {
  const std::vector<KeyRequest> copies = read_each(typed.requests, read_request);
  KeyRequest request = copies.front();
  for (const KeyRequest& copy : copies) request.merge(copy);
  return apply(context, arguments, typed, request);
}

Outcome run_resign(Context& context, const Arguments& arguments, const Typed& typed) {
  return {format_keys(arguments,
                      resign_channels(context, repository_address(arguments), resigning(arguments, typed)))};
}

Outcome run_refresh(Context& context, const Arguments& arguments, const Typed& typed) {
  RefreshRequest request{arguments.channel.empty() ? "" : to_channel_name(arguments.channel)};
  if (!typed.expires.empty())
    request.lifetime = fold_case(printable(typed.expires)) == "never" ? 0 : parse_duration(typed.expires);
  return {format_refreshed(arguments, refresh_channels(context, repository_address(arguments), request,
                                                       read_signing_key(arguments.signing)))};
}

class Declarer {
 public:
  Declarer(CommandLine& line, Arguments& to) : line_(line), to_(to) {}

  void declare_keygen() {
    add("keygen", "Make a key, KEY, and its public half, KEY.pub", "studio.key\nroot.key --encrypt",
        run_keygen)
        .required("KEY", to_.signing.key, "The file to write; never overwritten")
        .flag("--encrypt", typed_->encrypts, "Encrypt it with $SHOAL_KEY_PASSPHRASE, or ask for a passphrase")
        .repeated("--passphrase-file", to_.signing.passphrase_files,
                  "Encrypt it with this file's first line");
  }

  void declare_changes() {
    line_.add("keys", "Set up, rotate and revoke a repository's keys", "list repo/",
              [](Context&, const Arguments&) -> Outcome {
                fail(ErrorCode::usage, "say what to do with the keys; see `shoal keys --help`");
              });
    Command list =
        add("keys list", "Show a repository's keys, and how its channels are signed", "repo/", run_list);
    with_repository(list, to_);

    Command init =
        add("keys init", "Start a repository with separate root and signing keys",
            "repo/ --title game --root root.key.pub --signer ci.key.pub --root-key root.key\n"
            "repo/ --title game --root a.pub --root b.pub --root c.pub --signer ci.key.pub --request "
            "first.request",
            run_init);
    editing(init)
        .required("--title", to_.title, "The title's name; it never changes")
        .repeated("--root", typed_->add_roots, "A public key that may change the keys; may be repeated")
        .repeated("--signer", typed_->add_signers, "A public key that may publish; may be repeated");
    with_approval(init).reword("--threshold", "How many root keys must agree (default: more than half)");
    declare_key_access(init, to_.signing);

    Command rotate = add(
        "keys rotate", "Add, remove or revoke keys, and sign the channels anew",
        "repo/ --trust game.title --remove-signer old.key.pub --add-signer new.key.pub --root-key root.key "
        "--key new.key\n"
        "repo/ --trust game.title --revoke stolen.key.pub --add-signer new.key.pub --request revoke.request",
        run_rotate);
    editing(rotate)
        .required("--trust", to_.trust, "The title file or public key that players have")
        .repeated("--add-root", typed_->add_roots, "A public key that may change the keys; may be repeated")
        .repeated("--add-signer", typed_->add_signers, "A public key that may publish; may be repeated")
        .repeated("--remove-root", typed_->remove_roots, "A root's public key or id; may be repeated")
        .repeated("--remove-signer", typed_->remove_signers, "A signer's public key or id; may be repeated")
        .repeated(
            "--revoke", typed_->revoke,
            "A stolen key's public key or id; the channels that it signed become void. May be repeated");
    declare_optional_key_options(keeping(with_approval(rotate)), to_.signing);
  }

  void declare_ceremony() {
    add("keys review", "Show what a request asks for, and who has signed it", "first.request", run_review)
        .required("REQUEST", typed_->request, "The file that --request wrote");

    Command sign = add("keys sign", "Add a root key's signature to a request; needs no network",
                       "first.request --key root.key", run_sign);
    declare_key_options(sign.required("REQUEST", typed_->request, "The request; it is changed in place"),
                        to_.signing);

    Command apply = add("keys apply", "Store a signed request's keys, and sign the channels anew",
                        "repo/ first.request\nrepo/ from-a.request from-b.request --key new.key", run_apply);
    editing(apply).words("REQUEST", typed_->requests, "The request, or copies that different holders signed");
    declare_optional_key_options(keeping(apply), to_.signing);

    Command resign = add("keys resign", "Sign the channels that a rotation left behind",
                         "repo/ --key new.key\nrepo/ --key new.key --keep-channel stable", run_resign);
    declare_key_options(keeping(editing(resign)), to_.signing);
  }

  void declare_refresh() {
    Command refresh = add("refresh", "Give channels an expiry, or sign them again before it comes",
                          "repo/ --key studio.key --expires 14d\nrepo/ --key studio.key", run_refresh);
    declare_key_options(editing(refresh), to_.signing);
    refresh.text("--channel", to_.channel, "The channel to refresh (default: all)")
        .text("--expires", typed_->expires,
              "How long each signing lasts from now on, such as 14d, or 'never'");
  }

 private:
  Command add(const char* name, const char* summary, std::string_view examples,
              Outcome (*run)(Context&, const Arguments&, const Typed&)) {
    return line_.add(name, summary, examples,
                     [run, typed = typed_](Context& context, const Arguments& arguments) {
                       return run(context, arguments, *typed);
                     });
  }

  Command& editing(Command& command) {
    declare_edit_options(with_repository(command, to_), to_.bucket);
    return command;
  }

  Command& with_approval(Command& command) {
    return command
        .number("--threshold", typed_->threshold, 1, limits::kKeys,
                "How many root keys must agree from now on")
        .repeated("--root-key", typed_->root_keys,
                  "A private root key at hand, given as for --key; may be repeated")
        .text("--request", typed_->request,
              "Change nothing yet, and write this file for the root keys' holders");
  }

  Command& keeping(Command& command) {
    return command.repeated(
        "--keep-channel", typed_->kept_channels,
        "A channel that is your own work, though a revoked key signed it; may be repeated");
  }

  CommandLine& line_;
  Arguments& to_;
  const std::shared_ptr<Typed> typed_ = std::make_shared<Typed>();
};

}  // namespace

void declare_key_commands(CommandLine& line, Arguments& to) {
  Declarer declarer(line, to);
  declarer.declare_keygen();
  declarer.declare_changes();
  declarer.declare_ceremony();
  declarer.declare_refresh();
}

}  // namespace shoal::cli
