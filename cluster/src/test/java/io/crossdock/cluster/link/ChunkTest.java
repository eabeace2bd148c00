package io.crossdock.cluster.link;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.Topic;
import io.crossdock.cluster.codec.Codec;
import io.crossdock.cluster.codec.Samples;
import io.crossdock.core.engine.queue.consumer.Handover;
import io.crossdock.core.engine.shard.Command;
import io.crossdock.core.engine.shard.QueueCommand;
import io.crossdock.core.engine.shard.StoreCommand;
import io.crossdock.core.engine.write.Op;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ChunkTest {
    private static final Codec CODEC = Codec.of(PacketTypes.ALL);

    /** Each field changes now and then, so that runs end for every reason. */
    @Test
    void anyMixOfPacketsComesBackInOrder() {
        Random random = new Random(1);
        Samples samples = new Samples();
        int[] fields = new int[11];
        List<Packet> sent = new ArrayList<>();
        for (int i = 0; i < 5_000; i++) {
            if (random.nextInt(3) == 0) {
                fields[random.nextInt(fields.length)]++;
            }
            sent.add(packet(fields, i, samples));
        }
        assertThat(read(write(sent)).stream().map(ChunkTest::hex).toList())
                .isEqualTo(sent.stream().map(ChunkTest::hex).toList());
    }

    private static Packet packet(int[] f, int i, Samples samples) {
        Message message = Message.to(Topic.of("t"), Content.text("m" + i)).build();
        Command<?> command = f[0] % 6 == 0
                ? new StoreCommand.Publish(List.of(new Op.Enqueue(message, new long[] {f[6]})))
                : new QueueCommand.Settle(
                        f[6], i + f[7], i + f[8], f[9] % 3 == 0 ? Settlement.FAIL : Settlement.ACCEPT);
        return switch (f[0] % 6) {
            case 0, 1 -> new Packet.Ask(f[1], f[2], f[3], i + f[4], f[0] % 6 == 0 ? f[10] : 0, f[5], command);
            case 2 ->
                new Packet.Answer(f[1], f[2], f[3], i + f[4], f[5] % 2 == 0 ? null : Outcome.Accepted.ROUTED, null);
            case 3 -> new Packet.Answer(f[1], f[2], f[3], i + f[4], null, f[5] % 2 == 0 ? null : Refusal.busy("no"));
            case 4 -> new Packet.Deliver(f[1], f[2], f[3], f[6], (Handover) samples.of(Handover.class), message);
            default -> new Packet.Leads(f[1], f[2]);
        };
    }

    @Test
    void acceptancesAndAnswersInARowAreOnlyACount() {
        List<Packet> sent = new ArrayList<>();
        IntStream.range(0, 1_000)
                .forEach(i -> sent.add(new Packet.Ask(
                        1, 2, 3, 4 + i, 5, 6, new QueueCommand.Settle(7, 8 + i, 9 + i, Settlement.ACCEPT))));
        IntStream.range(0, 1_000).forEach(i -> sent.add(new Packet.Answer(1, 2, 3, 4 + i, null, null)));
        ByteBuf chunk = write(sent);

        assertThat(ByteBufUtil.hexDump(chunk)).isEqualTo("02000003e8020406080a0c0e1012" + "03000003e80204060800");
        assertThat(read(chunk)).isEqualTo(sent);
    }

    @Test
    void aRunThatIsTooLongForOneCountIsSplit() {
        List<Packet> sent = IntStream.range(0, ChunkReader.MAX_RUN + 1)
                .<Packet>mapToObj(i -> new Packet.Answer(1, 2, 3, i, null, null))
                .toList();
        assertThat(read(write(sent))).isEqualTo(sent);
    }

    private static ByteBuf write(List<Packet> packets) {
        ChunkWriter writer = new ChunkWriter(CODEC, 1, 16);
        packets.forEach(writer::write);
        return writer.finish().skipBytes(Long.BYTES);
    }

    private static List<Packet> read(ByteBuf chunk) {
        List<Packet> packets = new ArrayList<>();
        ChunkReader reader = new ChunkReader(CODEC, chunk);
        while (chunk.isReadable()) {
            reader.readNext(packets::add);
        }
        return packets;
    }

    private static String hex(Packet packet) {
        return HexFormat.of().formatHex(CODEC.encode(packet));
    }
}
