package io.crossdock.cluster.controller;

import io.crossdock.api.admin.Nodes;
import io.crossdock.cluster.transport.Endpoint;
import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Reads the cluster metadata as the release 235e4a0 stored it, in the definitions and in their Raft log. Each value
 * stands behind a letter, and a record behind a hash of its name and its number of fields. The controller's next change
 * stores it in today's form.
 */
final class FirstMetadataFormat {
    private static final byte RECORD = 'R';
    private static final int REPLICAS = 3;

    private final ByteBuf in;

    private FirstMetadataFormat(byte[] stored) {
        in = Unpooled.wrappedBuffer(stored);
    }

    static boolean isUsedBy(byte[] stored) {
        return stored[0] == RECORD;
    }

    static ClusterMetadata read(byte[] stored) {
        return new FirstMetadataFormat(stored).metadata();
    }

    private ClusterMetadata metadata() {
        record();
        return new ClusterMetadata(
                integer(), integer(), integer(), number(), all('[', this::member), all('[', this::placement), REPLICAS);
    }

    private ClusterMetadata.Member member() {
        record();
        return new ClusterMetadata.Member(
                integer(), endpoint(), text(), integer(), desiredState(), number(), new NodeSettings("", REPLICAS));
    }

    private Endpoint endpoint() {
        record();
        return new Endpoint(text(), integer());
    }

    private Nodes.DesiredState desiredState() {
        return Nodes.DesiredState.valueOf(Binary.readText(after('E').skipBytes(Integer.BYTES)));
    }

    private ClusterMetadata.Placement placement() {
        record();
        return new ClusterMetadata.Placement(nodes(), nodes(), in.readByte() == 'T');
    }

    private Set<Integer> nodes() {
        return Set.copyOf(all('{', this::integer));
    }

    private <T> List<T> all(char letter, Supplier<T> item) {
        return Binary.readList(after(letter), item);
    }

    private void record() {
        after((char) RECORD).skipBytes(Integer.BYTES + 1);
    }

    private int integer() {
        return (int) Binary.readSigned(after('I'));
    }

    private long number() {
        return Binary.readSigned(after('J'));
    }

    private String text() {
        return Binary.readText(after('s'));
    }

    private ByteBuf after(char letter) {
        if (in.readByte() != letter) {
            throw new IllegalArgumentException("the stored cluster metadata is damaged at byte " + in.readerIndex());
        }
        return in;
    }
}
