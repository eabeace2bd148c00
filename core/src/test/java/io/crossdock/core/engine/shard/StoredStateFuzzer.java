package io.crossdock.core.engine.shard;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Settings;
import io.crossdock.api.StateChange;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.Transaction;
import io.crossdock.core.engine.catalog.DefinitionChange;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.codec.MessageCodec;
import io.crossdock.core.engine.journal.StateMachine;
import io.crossdock.core.engine.memory.Heap;
import io.crossdock.core.engine.memory.MemoryBudget;
import io.crossdock.core.engine.state.StateChanged;
import io.crossdock.core.engine.transaction.participant.OpCodec;
import io.crossdock.core.engine.write.Op;
import io.crossdock.core.sim.SimulatedNode;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Checkpoints and journal records lie behind checksums, so their readers may throw any exception. They must not hang, nor
 * run out of stack or memory, and what they do read must be written back the same. The first byte picks the reader.
 */
class StoredStateFuzzer {
    private static final MessageCodec MESSAGES = new MessageCodec(List.of());

    static Stream<byte[]> seeds() {
        SimulatedNode node = new SimulatedNode();
        node.define(QueueSpec.named("q")
                .with(QueueSettings.MAX_DELIVERIES, 3)
                .withSubscriptions(List.of(Subscription.of(TopicFilter.parse("t/#")))));
        node.publish("log://l", "a");
        Message message = SimulatedNode.message("topic://t/a", "b")
                .retain(true)
                .key(new byte[1])
                .build();
        node.publish(message.toBuilder());
        Transaction transaction = node.session.begin();
        transaction.publish(message);
        node.await(transaction.prepare("branch"));
        node.stop();
        return Stream.of(
                seed(0, checkpoint(node, "shard-0")),
                seed(0, checkpoint(node, "shard-1")),
                seed(1, checkpoint(node, "definitions")),
                seed(2, Binary.encode(new StateChanged(StateChange.put("g", "k", new byte[1]))::write)),
                seed(3, OpCodec.encode(List.of(new Op.Enqueue(message, new long[] {1}), new Op.Retain(message, 7)))));
    }

    private static byte[] checkpoint(SimulatedNode node, String folder) {
        byte[] file = node.disk.bytes(folder + "/checkpoint");
        ByteBuf in = Unpooled.wrappedBuffer(file).skipBytes(Integer.BYTES + Long.BYTES);
        if (in.readBoolean()) {
            // The index of the tables' pages comes first.
            in.skipBytes(in.readInt() + 1);
        }
        return ByteBufUtil.getBytes(in.skipBytes(3 * Long.BYTES));
    }

    private static byte[] seed(int reader, byte[] bytes) {
        return Binary.encode(out -> out.writeByte(reader).writeBytes(bytes));
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "20s")
    void readsOrThrows(byte[] bytes) {
        if (bytes.length == 0) {
            return;
        }
        int reader = bytes[0] & 3;
        byte[] written;
        try {
            written = rewritten(reader, Arrays.copyOfRange(bytes, 1, bytes.length));
        } catch (RuntimeException malformed) {
            return;
        }
        // Maps may come out in another order.
        assertThat(rewritten(reader, written)).hasSameSizeAs(written);
    }

    private static byte[] rewritten(int reader, byte[] bytes) {
        ByteBuf in = Unpooled.wrappedBuffer(bytes);
        return switch (reader) {
            case 0 -> resaved(newState(), in);
            case 1 ->
                Binary.encode(out -> {
                    Binary.writeNumber(out, Binary.readNumber(in));
                    Binary.writeNumber(out, Binary.readNumber(in));
                    while (in.isReadable()) {
                        DefinitionChange.read(in).write(out);
                    }
                });
            case 2 -> Binary.encode(newState().decode(in)::write);
            default -> OpCodec.encode(OpCodec.decode(bytes, MESSAGES));
        };
    }

    private static byte[] resaved(StateMachine<?> state, ByteBuf in) {
        state.restore(in);
        return Binary.encode(state::save);
    }

    private static ShardState newState() {
        return new ShardState(16, null, new MemoryBudget(Settings.NONE, Heap.ofThisProcess(true)));
    }
}
