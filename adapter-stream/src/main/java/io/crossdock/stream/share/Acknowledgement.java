package io.crossdock.stream.share;

import java.util.List;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.common.protocol.Errors;

/**
 * What a consumer says about a run of offsets.
 *
 * @param types one for the whole run, or one for each offset
 */
public record Acknowledgement(long firstOffset, long lastOffset, List<Byte> types) {
    /** The consumer found no record at the offset. The other types are those of {@link AcknowledgeType}. */
    static final byte GAP = 0;

    byte typeAt(long offset) {
        return types.get(types.size() == 1 ? 0 : (int) (offset - firstOffset));
    }

    boolean renews() {
        return types.contains(AcknowledgeType.RENEW.id);
    }

    /** Throws unless the runs ascend, and each is well formed. */
    static void check(List<Acknowledgement> runs) {
        long previous = -1;
        for (Acknowledgement run : runs) {
            if (run.firstOffset <= previous
                    || run.lastOffset < run.firstOffset
                    || (run.types.size() != 1 && run.types.size() - 1L != run.lastOffset - run.firstOffset)
                    || run.types.stream().anyMatch(type -> type < GAP || type > AcknowledgeType.RENEW.id)) {
                throw Errors.INVALID_REQUEST.exception(
                        "the acknowledgements overlap, or their types do not fit their offsets");
            }
            previous = run.lastOffset;
        }
    }
}
