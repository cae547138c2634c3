#include "store/record_codec.h"

#include "store/format.h"
#include "store/record_archive.h"

namespace tutti::detail::codec {

void save(Output& archive, const Status& status) { archive(std::string(name_of(status))); }
void load(Input& archive, Status& status) {
    std::string name;
    archive(name);
    status = stored_status(name);
}

}  // namespace tutti::detail::codec

// The functions above take the place of cereal's own, which store a number.
CEREAL_SPECIALIZE_FOR_ARCHIVE(tutti::detail::codec::Output, tutti::detail::Status,
                              specialization::non_member_load_save);
CEREAL_SPECIALIZE_FOR_ARCHIVE(tutti::detail::codec::Input, tutti::detail::Status,
                              specialization::non_member_load_save);

namespace tutti::detail {

void encode_record(const Record& record, std::string& bytes) {
    codec::Output archive(bytes);
    archive(record);
}

Record decode_record(std::string_view bytes) { return codec::decode<Record>(bytes, codec::Lengths::leb128); }

}  // namespace tutti::detail
