package io.crossdock.core.engine.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.LogPage;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogRecord;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Message;
import io.crossdock.api.StateChange;
import io.crossdock.api.log.Codecs;
import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Partitions;
import io.crossdock.api.log.Partitions.Appended;
import io.crossdock.api.log.Partitions.Marker;
import io.crossdock.api.log.Partitions.Slice;
import io.crossdock.core.engine.codec.RecordFields;
import io.crossdock.core.engine.log.batch.BatchBuilder;
import io.crossdock.core.engine.log.batch.RecordBatch;
import io.crossdock.core.sim.SimulatedDisk;
import io.crossdock.core.sim.SimulatedNode;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The log "l" of a simulated node, as an adapter of raw batches sees it. */
public record RawLog(SimulatedNode node) {
    /** Not a compression, but unreadable to whatever forgets to undo it. */
    private static final Codecs INVERTING = new Codecs() {
        @Override
        public byte[] inflate(int codec, ByteBuffer compressed, int maxBytes) {
            return deflate(codec, compressed);
        }

        @Override
        public byte[] deflate(int codec, ByteBuffer plain) {
            byte[] bytes = ByteBufUtil.getBytes(Unpooled.wrappedBuffer(plain));
            for (int i = 0; i < bytes.length; i++) {
                bytes[i] ^= (byte) 0xff;
            }
            return bytes;
        }
    };

    static RawLog start(long seed, LogSpec spec) {
        SimulatedNode.Setup setup = new SimulatedNode.Setup();
        setup.codecs = INVERTING;
        SimulatedNode node = new SimulatedNode(seed, setup);
        node.define(spec);
        return new RawLog(node);
    }

    /** Each record is {@code key=value}, and {@code key=} is a tombstone. */
    public static byte[] batch(long producerId, int epoch, int sequence, int attributes, String... records) {
        BatchBuilder builder = new BatchBuilder();
        for (String record : records) {
            String[] parts = record.split("=", 2);
            Content content = Content.of(BodyKind.UNSPECIFIED, parts[1].isEmpty() ? null : parts[1].getBytes(UTF_8));
            builder.add(
                    RecordFields.encode(Message.to(new Address.Log("l"), content)
                            .key(parts[0].getBytes(UTF_8))
                            .build()),
                    1,
                    false);
        }
        RecordBatch batch = builder.build();
        ByteBuf bytes = batch.bytes()
                .setShort(RecordBatch.ATTRIBUTES, attributes)
                .setLong(RecordBatch.PRODUCER_ID, producerId)
                .setShort(RecordBatch.PRODUCER_EPOCH, epoch)
                .setInt(RecordBatch.BASE_SEQUENCE, sequence);
        if (batch.has(RecordBatch.CODEC)) {
            bytes.setBytes(
                    RecordBatch.HEADER_BYTES,
                    INVERTING.deflate(1, batch.buffer().position(RecordBatch.HEADER_BYTES)));
        }
        return ByteBufUtil.getBytes(batch.sealed().bytes());
    }

    Partitions partitions() {
        return Partitions.of(node.session);
    }

    LogRef ref() {
        return partitions().find("l");
    }

    Future<Appended> appending(int partition, byte[] batch) {
        return partitions().append(ref(), partition, batch);
    }

    Appended append(byte[] batch) {
        return node.await(appending(0, batch));
    }

    void put(String... records) {
        assertThat(append(batch(-1, -1, -1, 1, records)).verdict()).isEqualTo(Partitions.Verdict.STORED);
    }

    /** On every partition. */
    Future<Void> marking(long producerId, int epoch, Marker.Kind kind, StateChange... changes) {
        return partitions()
                .mark(
                        IntStream.range(0, ref().partitions())
                                .mapToObj(partition -> new Marker(ref(), partition, producerId, (short) epoch, kind))
                                .toList(),
                        List.of(changes));
    }

    void mark(long producerId, int epoch, Marker.Kind kind) {
        node.await(marking(producerId, epoch, kind));
    }

    Future<Slice> fetching(long offset, int minBytes, long waitMillis) {
        return partitions()
                .fetch(
                        List.of(new Partitions.Position(ref(), 0, offset, 1 << 20)),
                        new Partitions.Demand(true, minBytes, 1 << 20, waitMillis))
                .map(slices -> slices.get(0));
    }

    Partitions.Bounds bounds() {
        return node.await(partitions().bounds(ref(), 0));
    }

    /** What other protocols read, as {@code offset:key=value}. */
    List<String> committed(int partition) {
        List<String> seen = new ArrayList<>();
        LogPage page = new LogPage(List.of(), 0, 1);
        while (page.nextOffset() < page.endOffset()) {
            page = node.await(node.session
                    .logs()
                    .read(LogQuery.parse("l;partition=" + partition + ";from=" + page.nextOffset(), 0), 3));
            for (LogRecord record : page.records()) {
                byte[] body = record.message().content().body();
                seen.add(record.offset() + ":" + new String(record.message().key(), UTF_8) + "="
                        + (body == null ? "" : new String(body, UTF_8)));
            }
        }
        return seen;
    }

    /** Runs the work until the power goes in the middle of some disk call, and starts the node again. */
    void losePowerDuring(int maxCalls, Runnable work) {
        node.disk.callsUntilPowerCut = 1 + node.random.nextInt(maxCalls);
        try {
            work.run();
        } catch (SimulatedDisk.PowerCut cut) {
            node.losePower();
            return;
        }
        node.losePower();
    }
}
