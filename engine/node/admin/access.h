// Who a request to the admin API comes from. All functions are pure.
#pragma once

#include "httpd/message.h"

namespace shoal::admin {

enum class Access {
  other_site,  // a page of another site made a browser send it
  wrong_token,
  unknown_name,  // no token, and it used a name that any site could have pointed at this address
  visitor,       // no token; may look
  admin,
};

Access judge_access(const httpd::Request& request, std::string_view token);

}  // namespace shoal::admin
