package io.crossdock.stream.coordinator;

import io.crossdock.api.Cluster;
import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.stream.codec.Failures;
import io.crossdock.stream.codec.Stored;
import io.crossdock.stream.config.GroupConfig;
import io.crossdock.stream.config.StreamSettings;
import io.crossdock.stream.group.CommittedOffset;
import io.crossdock.stream.group.Groups;
import io.crossdock.stream.transaction.TransactionalId;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * The requests that any node sends to a shard's coordinators, since clients do not look for the right node for them. A
 * request is its kind and its fields. An answer is Kafka's error code, and then the result or the error's message.
 */
public record CoordinatorCalls(Cluster cluster, Loop loop) {
    private static final byte OFFER = 0;
    private static final byte ALTER_CONFIG = 1;
    private static final byte LIST_CONFIGURED = 2;
    private static final byte FOLLOW = 3;

    /** Passes a group's offsets to the coordinator of their transaction. */
    Future<Void> offer(OffsetOffer offer) {
        return call(
                        cluster.shardOf(TransactionalId.PREFIX + offer.transactionalId()),
                        out -> offer.write(out.writeByte(OFFER)))
                .mapEmpty();
    }

    /** See {@link Groups#follow}. */
    public Future<Void> follow(String group, List<CommittedOffset> offsets) {
        return call(
                        cluster.shardOf(Groups.PREFIX + group),
                        out -> new OffsetOffer("", -1, (short) -1, group, offsets).write(out.writeByte(FOLLOW)))
                .mapEmpty();
    }

    /** The configs that are set for a group. */
    public Future<Map<String, String>> config(String group) {
        return alterConfig(group, Map.of(), false, true);
    }

    /** Returns the configs that are set after the change. */
    public Future<Map<String, String>> alterConfig(
            String group, Map<String, @Nullable String> changes, boolean replace, boolean validateOnly) {
        return call(cluster.shardOf(Groups.PREFIX + group), out -> {
                    Stored.write(out.writeByte(ALTER_CONFIG), group);
                    Stored.writeAll(out, changes.entrySet(), change -> {
                        Stored.write(out, change.getKey());
                        Stored.writeOptional(out, change.getValue());
                    });
                    out.writeBoolean(replace).writeBoolean(validateOnly);
                })
                .map(Stored::pairs);
    }

    /** The groups of every shard that have any config set. */
    public Future<List<String>> configuredGroups() {
        List<String> all = new ArrayList<>();
        return Futures.forEach(
                        IntStream.range(0, cluster.shards()).boxed(),
                        shard -> call(shard, out -> out.writeByte(LIST_CONFIGURED))
                                .map(in -> all.addAll(Stored.list(in, () -> Stored.text(in)))))
                .map(all);
    }

    private Future<ByteBuf> call(int shard, Handler<ByteBuf> request) {
        return cluster.callService(loop, StreamSettings.NAME, shard, Stored.encode(request))
                .map(answer -> {
                    ByteBuf in = Unpooled.wrappedBuffer(answer);
                    Errors error = Errors.forCode(in.readShort());
                    if (error != Errors.NONE) {
                        throw error.exception(Stored.text(in));
                    }
                    return in;
                });
    }

    /** Runs on the coordinators' loop, and never fails. */
    static Future<byte[]> answer(Coordinators coordinators, Loop loop, byte[] request) {
        return coordinators
                .ask(loop, at -> serve(at, Unpooled.wrappedBuffer(request)))
                .map(result -> Stored.encode(out -> result.handle(out.writeShort(Errors.NONE.code()))))
                .otherwise(failure -> Stored.encode(out ->
                        Stored.write(out.writeShort(Failures.code(failure)), String.valueOf(failure.getMessage()))));
    }

    private static Future<Handler<ByteBuf>> serve(Coordinators at, ByteBuf in) {
        return switch (in.readByte()) {
            case OFFER -> take(at, OffsetOffer.read(in)).map(taken -> out -> {});
            case FOLLOW -> {
                OffsetOffer copied = OffsetOffer.read(in);
                yield at.groups.follow(copied.group(), copied.offsets()).map(taken -> out -> {});
            }
            case ALTER_CONFIG -> alterConfig(at, in).map(config -> out -> Stored.writePairs(out, config.given()));
            case LIST_CONFIGURED ->
                Future.succeededFuture(
                        out -> Stored.writeAll(out, at.groups.configs.names(), name -> Stored.write(out, name)));
            default -> throw Errors.UNSUPPORTED_VERSION.exception();
        };
    }

    private static Future<Void> take(Coordinators at, OffsetOffer offer) {
        return at.transactions.inTurn(offer.transactionalId(), known -> {
            known.checkProducer(offer.producerId(), offer.epoch());
            return known.addOffsets(offer.group(), offer.offsets());
        });
    }

    private static Future<GroupConfig> alterConfig(Coordinators at, ByteBuf in) {
        String group = Stored.text(in);
        Map<String, @Nullable String> changes = new LinkedHashMap<>();
        for (int left = in.readInt(); left > 0; left--) {
            changes.put(Stored.text(in), Stored.optionalText(in));
        }
        return at.groups.configs.alter(group, changes, in.readBoolean(), in.readBoolean());
    }
}
