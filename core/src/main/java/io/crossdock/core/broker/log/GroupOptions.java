package io.crossdock.core.broker.log;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.LogQuery;
import io.crossdock.api.LogStart;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import org.jspecify.annotations.Nullable;

/** What a shared group reads, which is fixed when it is created. */
final class GroupOptions {
    private GroupOptions() {}

    static byte[] encode(long logId, LogQuery query) {
        return Binary.encode(out -> {
            Binary.writeNumber(out, logId);
            Binary.writeSigned(out, query.partition());
            Binary.writeText(out, query.filter() == null ? null : query.filter().toString());
            Binary.writeText(out, query.selector());
        });
    }

    /** Returns null if they are missing, or are another log's. */
    static @Nullable LogQuery decode(byte @Nullable [] stored, LogDefinition log) {
        ByteBuf in = stored == null ? null : Unpooled.wrappedBuffer(stored);
        if (in == null || Binary.readNumber(in) != log.id()) {
            return null;
        }
        int partition = (int) Binary.readSigned(in);
        String filter = Binary.readOptionalText(in);
        return new LogQuery(
                log.name(),
                LogStart.EARLIEST,
                partition,
                filter == null ? null : TopicFilter.parse(filter),
                Binary.readOptionalText(in));
    }

    /** A reader may leave an option out, but not ask for another value. */
    static void requireAgreement(LogQuery asked, LogQuery stored, boolean orderedByKey) {
        LogQuery.Group group = requireNonNull(asked.group());
        if ((asked.partition() >= 0 && asked.partition() != stored.partition())
                || (asked.filter() != null && !asked.filter().equals(stored.filter()))
                || (asked.selector() != null && !asked.selector().equals(stored.selector()))
                || (group.orderByKey() && !orderedByKey)) {
            throw Refusal.conflict(
                    "the group " + Text.quote(group.name())
                            + " was created with another partition, topic, selector or order; leave those out, or delete the group");
        }
    }
}
