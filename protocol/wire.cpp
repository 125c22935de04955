#include "protocol/wire.h"

#include "protocol/names.h"

namespace shoal {

ObjectRef from_wire(const wire::ObjectRef& object) {
  require_valid(object.size() > 0 && object.size() <= limits::kObjectSize, "size of an object");
  return {Hash::from_raw(object.id()), object.size()};
}

void to_wire(const ObjectRef& object, wire::ObjectRef* message) {
  message->set_id(object.id.raw());
  message->set_size(object.size);
}

Offer from_wire(const wire::Offer& offer) {
  require_valid(is_label(offer.version()) && offer.requirements().size() <= limits::kRequirementsSize,
                "offer");
  Offer read{offer.version(), Hash::from_raw(offer.release()), from_wire(offer.layout()),
             offer.channel(), offer.first_sequence(),          offer.requirements()};
  if (!offer.salt().empty()) read.seal = Seal{Hash::from_raw(offer.salt()), offer.key_id()};
  if (!offer.key().empty()) read.key = ReleaseKey{Hash::from_raw(offer.key())};
  require_valid(!read.key || (read.seal && read.key->id() == read.seal->key_id), "offer");
  return read;
}

void to_wire(const Offer& offer, wire::Offer* message) {
  message->set_version(offer.version);
  message->set_channel(offer.channel);
  message->set_first_sequence(offer.first_sequence);
  message->set_requirements(offer.requirements);
  message->set_release(offer.release.raw());
  to_wire(offer.layout, message->mutable_layout());
  if (!offer.seal) return;
  message->set_salt(offer.seal->salt.raw());
  message->set_key_id(offer.seal->key_id);
  if (offer.key) message->set_key(offer.key->value.raw());
}

}  // namespace shoal
