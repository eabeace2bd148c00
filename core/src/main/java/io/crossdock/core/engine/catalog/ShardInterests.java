package io.crossdock.core.engine.catalog;

import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import java.util.List;

/**
 * What the resident queues of one namespace on one shard want, as the routers know it. A message that matches goes to the
 * shard once, which matches it again. Only the shard's leader writes it, and a version that is not newer is ignored.
 */
public record ShardInterests(int shard, long version, List<Wanted> wanted, List<Full> full)
        implements DefinitionChange {
    static final int RECORD_TYPE = 50;

    /**
     * A filter that covers some of the subscriptions.
     *
     * @param crowd roughly the most queues that one message reaches by it
     */
    public record Wanted(TopicFilter filter, int crowd) {}

    /** A queue that holds its publishers back. The routers must know exactly which those are. */
    public record Full(long queueId, String name, List<Subscription> subscriptions) {}

    public static ShardInterests none(int shard) {
        return new ShardInterests(shard, 0, List.of(), List.of());
    }

    public boolean isEmpty() {
        return wanted.isEmpty() && full.isEmpty();
    }

    @Override
    public void write(ByteBuf out) {
        Binary.writeNumber(out.writeByte(RECORD_TYPE), shard);
        Binary.writeNumber(out, version);
        Binary.writeAll(out, wanted, each -> {
            Binary.writeText(out, each.filter().toString());
            Binary.writeNumber(out.writeBoolean(each.filter().matchesReserved()), each.crowd());
        });
        Binary.writeAll(out, full, each -> {
            Binary.writeNumber(out, each.queueId());
            Binary.writeText(out, each.name());
            Binary.writeAll(
                    out, each.subscriptions(), subscription -> DefinitionChange.writeSubscription(out, subscription));
        });
    }

    static ShardInterests read(ByteBuf in) {
        return new ShardInterests(
                Binary.readInt(in),
                Binary.readNumber(in),
                Binary.readList(
                        in,
                        () -> new Wanted(
                                new TopicFilter(
                                        TopicFilter.parse(Binary.readText(in)).levels(), in.readBoolean()),
                                Binary.readInt(in))),
                Binary.readList(
                        in,
                        () -> new Full(
                                Binary.readNumber(in),
                                Binary.readText(in),
                                Binary.readList(in, () -> DefinitionChange.readSubscription(in)))));
    }
}
