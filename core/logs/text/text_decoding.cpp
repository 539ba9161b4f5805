#include "core/logs/text/text_decoding.h"

#include <rapidjson/encodedstream.h>
#include <rapidjson/stringbuffer.h>

namespace twinrun {

std::string to_utf8(std::string bytes) {
    // NOLINTNEXTLINE(readability-container-data-pointer): the analyser thinks data() may be null.
    rapidjson::MemoryStream source(&bytes[0], bytes.size());
    rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> input(source);
    if (input.GetType() == rapidjson::kUTF8) {
        return bytes;
    }
    using Transcoder = rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>;
    rapidjson::StringBuffer output;
    // The stream reads one unit ahead, so it still holds the last one when the source has ended.
    while (source.Tell() < bytes.size() || input.Peek() != 0) {
        if (!Transcoder::Transcode(input, output)) {
            output.Put('?');
        }
    }
    return {output.GetString(), output.GetSize()};
}

}  // namespace twinrun
