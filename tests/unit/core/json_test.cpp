#include "core/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/json_reader.hpp"
#include "unit/harness.hpp"

using namespace countwise;
using namespace countwise::test;

namespace {

// The fault that reading `text` meets, as "PATH/KEY: COMPLAINT".
std::string fault_in(const std::string& text, const std::function<void(const JsonField&)>& read) {
  const auto error_for = [](const JsonFault& fault) {
    if (fault.kind == JsonFault::Kind::too_deep) return Error(Cause::bad_request, "deep");
    if (fault.kind == JsonFault::Kind::too_large) return Error(Cause::bad_request, "large");
    return Error(Cause::bad_request, fault.path + '/' + fault.key + ": " + fault.complaint);
  };
  const JsonFormat format{
      .deepest_nesting = 3, .most_values = 4, .allows_comments = true, .error_for = error_for};
  return error_of([&] { read(JsonDocument(text, format).root()); }).problem();
}

}  // namespace

TEST(json_keeps_its_order_and_survives_any_bytes) {
  const Json document{{"z", "\xff\x1b"},
                      {"a", std::vector<int>{1}},
                      {"nan", std::nan("")},
                      {"none", nullptr},
                      {"inner", Json::parse("true")}};
  ASSERT_TEXT_EQ(json_text(document), R"({
  "z": "\ufffd\u001b",
  "a": [
    1
  ],
  "nan": null,
  "none": null,
  "inner": true
}
)");
}

TEST(a_wrong_field_is_named_by_its_path) {
  const std::string text = R"({"pmus": [{"type": 4}, {"type": -1, "names": 7}]})";
  const auto second = [](const JsonField& root) { return root["pmus"].items().at(1); };
  ASSERT_TEXT_EQ(fault_in(text, [&](const JsonField& root) { second(root)["type"].whole_number(0, 9); }),
                 "pmus[1].type/type: must be a whole number from 0 to 9");
  ASSERT_TEXT_EQ(fault_in(text, [&](const JsonField& root) { second(root)["name"].get<std::string>(); }),
                 "pmus[1].name/name: is missing");
  ASSERT_TEXT_EQ(fault_in(text, [&](const JsonField& root) { second(root).get<bool>(); }),
                 "pmus[1]/pmus: must be true or false");
  ASSERT_TEXT_EQ(fault_in(text, [&](const JsonField& root) { root["pmus"].items(1); }),
                 "pmus/pmus: must be a list of at most 1 items");
}

TEST(neither_a_string_nor_a_comment_hides_a_documents_size) {
  const auto nothing = [](const JsonField&) {};
  ASSERT_TEXT_EQ(fault_in("[[[[1]]]]", nothing), "deep");
  ASSERT_TEXT_EQ(fault_in(R"([/* " ]]] */ "\"]]", [[[1]]]])", nothing), "deep");
  ASSERT_TEXT_EQ(fault_in("[ // \"\n1, 2, 3, 4, 5, 6]", nothing), "large");
  ASSERT_CONTAINS(fault_in(R"(["[[[[,,,,,", ])", nothing), "syntax error");
}
