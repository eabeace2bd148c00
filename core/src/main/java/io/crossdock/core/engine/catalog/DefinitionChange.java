package io.crossdock.core.engine.catalog;

import io.crossdock.api.LogSpec;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Settings;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.JournalRecord;
import io.netty.buffer.ByteBuf;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The records of the definitions journal. A checkpoint is a list of them too. */
public interface DefinitionChange extends JournalRecord {
    /** Stands in for an id. The next free id is taken when the record is applied. */
    long NEW_ID = 0;

    static DefinitionChange read(ByteBuf in) {
        byte type = in.readByte();
        return switch (type) {
            case 1, 11 ->
                new QueueDefined(Binary.readNumber(in), Binary.readInt(in), Owner.read(in), readScopedQueue(type, in));
            case 2 -> new QueueDeleted(Binary.readText(in));
            case 3 -> new Subscribed(Binary.readText(in), readSubscription(in));
            case 4 -> new Unsubscribed(Binary.readText(in), Binary.readText(in));
            case 5 ->
                new LogDefined(new LogDefinition(
                        Binary.readNumber(in),
                        Binary.readList(in, () -> Binary.readInt(in)),
                        Owner.read(in),
                        new LogSpec(Binary.readText(in), readSettings(in), readSubscriptions(in))));
            case 6 -> new LogDeleted(Binary.readText(in));
            case 7 -> new DefaultsDefined(Binary.readText(in), readSettings(in));
            case 8 -> new ClusterMetadataChanged(Binary.readBytes(in));
            case 9 -> new Receipt(Binary.readNumber(in));
            case 10 -> new QueueSetAside(Binary.readText(in), readQueue(in));
            case 12 -> new Skipped(Binary.readNumber(in), Binary.readNumber(in));
            case 13, 14, 15, 16, 17, 18 -> NamespaceChange.read(type, in);
            case 20, 21, 22, 81 -> ExchangeChange.read(type, in);
            case Layout.RECORD_TYPE -> Layout.read(in);
            case ShardInterests.RECORD_TYPE -> ShardInterests.read(in);
            case ResourceCatalog.RECORD_TYPE -> ResourceCatalog.Changed.read(in);
            case 40, 41, 42, 43, 44, 45, 46, 80 -> AccountChange.read(type, in);
            default -> throw new IllegalArgumentException("unknown definition record " + type);
        };
    }

    /** Whether it is stored as it is, whichever namespace it was asked for in. */
    default boolean isBrokerWide() {
        return false;
    }

    /** Type 11 ends with the scope. Type 1 has none: its queue is ordinary, or was stored by an earlier release. */
    record QueueDefined(long id, int shard, Owner owner, QueueSpec spec) implements DefinitionChange {
        @Override
        public void write(ByteBuf out) {
            boolean scoped = spec.kind() != QueueSpec.Kind.ORDINARY;
            Binary.writeNumber(out.writeByte(scoped ? 11 : 1), id);
            Binary.writeNumber(out, shard);
            owner.write(out);
            writeQueue(out, spec);
            if (scoped) {
                Binary.writeText(out, spec.scope().name());
            }
        }
    }

    /** A queue goes on, with its id and its messages, under another name and definition. */
    record QueueSetAside(String name, QueueSpec kept) implements DefinitionChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(10), name);
            writeQueue(out, kept);
        }
    }

    record QueueDeleted(String name) implements DefinitionChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(2), name);
        }
    }

    record Subscribed(String queue, Subscription subscription) implements DefinitionChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(3), queue);
            writeSubscription(out, subscription);
        }
    }

    record Unsubscribed(String queue, String subscriptionId) implements DefinitionChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(4), queue);
            Binary.writeText(out, subscriptionId);
        }
    }

    record LogDefined(LogDefinition log) implements DefinitionChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeNumber(out.writeByte(5), log.id());
            Binary.writeAll(out, log.shards(), shard -> Binary.writeNumber(out, shard));
            log.owner().write(out);
            Binary.writeText(out, log.name());
            writeSettings(out, log.stated().settings());
            writeSubscriptions(out, log.spec().subscriptions());
        }
    }

    record LogDeleted(String name) implements DefinitionChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(6), name);
        }
    }

    record DefaultsDefined(String pattern, Settings settings) implements DefinitionChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeText(out.writeByte(7), pattern);
            writeSettings(out, settings);
        }
    }

    /** Replaces what a cluster stores about its nodes, which core only keeps. */
    record ClusterMetadataChanged(byte[] clusterMetadata) implements DefinitionChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeBytes(out.writeByte(8), clusterMetadata);
        }
    }

    /** Changes nothing. It shows the node that proposed the change before it that the change was stored. */
    record Receipt(long proposalId) implements DefinitionChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeNumber(out.writeByte(9), proposalId);
        }
    }

    /** Passes over changes that were lost with other nodes' disks, so that their versions and ids are not given out again. */
    record Skipped(long version, long lastId) implements DefinitionChange {
        @Override
        public void write(ByteBuf out) {
            Binary.writeNumber(out.writeByte(12), version);
            Binary.writeNumber(out, lastId);
        }
    }

    private static void writeQueue(ByteBuf out, QueueSpec spec) {
        Binary.writeText(out, spec.name());
        Binary.writeText(out, spec.kind().name());
        writeSettings(out, spec.settings());
        writeSubscriptions(out, spec.subscriptions());
        Binary.writeText(out, spec.attribute());
    }

    private static QueueSpec readScopedQueue(byte type, ByteBuf in) {
        QueueSpec spec = readQueue(in);
        return spec.withScope(type == 11 ? QueueSpec.Scope.valueOf(Binary.readText(in)) : UnscopedQueues.scopeOf(spec));
    }

    private static QueueSpec readQueue(ByteBuf in) {
        return new QueueSpec(
                Binary.readText(in),
                QueueSpec.Kind.valueOf(Binary.readText(in)),
                readSettings(in),
                readSubscriptions(in),
                Binary.readText(in));
    }

    static void writeSettings(ByteBuf out, Settings settings) {
        Binary.writeAll(out, settings.values().entrySet(), setting -> {
            Binary.writeText(out, setting.getKey());
            Binary.writeText(out, setting.getValue());
        });
    }

    static Settings readSettings(ByteBuf in) {
        Map<String, String> values = new HashMap<>();
        Binary.repeat(in, () -> values.put(Binary.readText(in), Binary.readText(in)));
        return new Settings(values);
    }

    private static void writeSubscriptions(ByteBuf out, List<Subscription> subscriptions) {
        Binary.writeAll(out, subscriptions, subscription -> writeSubscription(out, subscription));
    }

    private static List<Subscription> readSubscriptions(ByteBuf in) {
        return Binary.readList(in, () -> readSubscription(in));
    }

    static void writeSubscription(ByteBuf out, Subscription subscription) {
        Binary.writeText(out, subscription.id());
        Binary.writeText(out, subscription.filter().toString());
        out.writeBoolean(subscription.filter().matchesReserved());
        Binary.writeText(out, subscription.selector());
        Binary.writeText(out, subscription.exceptClient());
        Binary.writeNumber(out, subscription.tag());
    }

    static Subscription readSubscription(ByteBuf in) {
        return new Subscription(
                Binary.readText(in),
                new TopicFilter(TopicFilter.parse(Binary.readText(in)).levels(), in.readBoolean()),
                Binary.readOptionalText(in),
                Binary.readOptionalText(in),
                Binary.readNumber(in));
    }
}
