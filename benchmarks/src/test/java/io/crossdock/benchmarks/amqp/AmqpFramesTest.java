package io.crossdock.benchmarks.amqp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.benchmarks.load.BenchmarkFailure;
import io.crossdock.benchmarks.load.Payloads;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.qpid.protonj2.buffer.ProtonBuffer;
import org.apache.qpid.protonj2.buffer.ProtonBufferAllocator;
import org.apache.qpid.protonj2.codec.CodecFactory;
import org.apache.qpid.protonj2.codec.Decoder;
import org.apache.qpid.protonj2.types.messaging.Data;
import org.apache.qpid.protonj2.types.messaging.Header;
import org.apache.qpid.protonj2.types.messaging.Rejected;
import org.apache.qpid.protonj2.types.transport.Disposition;
import org.apache.qpid.protonj2.types.transport.Role;
import org.apache.qpid.protonj2.types.transport.Transfer;
import org.junit.jupiter.api.Test;

/** Holds the transfer template and the in-place reader against protonj2's codec. */
class AmqpFramesTest {
    private final FrameFields fields = new FrameFields();

    @Test
    void transferIsAnUnsettledDurableMessage() {
        byte[] payload = Payloads.template(1024, 0);
        byte[] template = AmqpFrames.transfer(payload);
        ByteBuffer out = ByteBuffer.allocate(template.length);
        AmqpFrames.putTransfer(out, template, 1024, 70_000);

        ProtonBuffer frame = ProtonBufferAllocator.defaultAllocator().copy(out.array());
        assertThat(frame.readInt()).isEqualTo(template.length);
        assertThat(frame.readInt()).isEqualTo(0x02000000);
        Transfer transfer = (Transfer) decode(frame);
        assertThat(transfer.getDeliveryId()).isEqualTo(70_000);
        assertThat(ByteBuffer.wrap(transfer.getDeliveryTag().tagBytes()).getInt())
                .isEqualTo(70_000);
        assertThat(transfer.getSettled()).isFalse();
        assertThat(((Header) decode(frame)).isDurable()).isTrue();
        assertThat(((Data) decode(frame)).getValue()).isEqualTo(Payloads.stamp(payload, 70_000));
        assertThat(frame.isReadable()).isFalse();
    }

    @Test
    void readsEveryWidthOfNumberAndTheOutcome() {
        for (long first : new long[] {0, 200, 3_000_000_000L}) {
            Disposition disposition = new Disposition()
                    .setRole(Role.RECEIVER)
                    .setFirst(first)
                    .setSettled(true)
                    .setState(new Rejected());
            assertThat(fields.read(body(disposition), 0)).isEqualTo(AmqpLink.DISPOSITION);
            assertThat(List.of(fields.get(1), fields.get(2), fields.get(3), fields.get(4), fields.get(5)))
                    .containsExactly(first, FrameFields.ABSENT, 1L, 0x25L, FrameFields.ABSENT);
        }
    }

    @Test
    void findsThePayloadBehindOtherSectionsAndChecksItsSize() {
        for (int size : new int[] {16, 1024}) {
            ByteBuffer in = ByteBuffer.allocate(2048)
                    .put(body(new Transfer().setHandle(0).setDeliveryId(5).setDeliveryTag(new byte[] {1})))
                    .put(body(new Header().setDurable(true).setDeliveryCount(1)))
                    .put(body(new Data(Payloads.stamp(Payloads.template(size, 0), 99))));
            fields.read(in, 0);
            assertThat(in.getLong(fields.findPayload(in, in.position(), size))).isEqualTo(99);
            fields.read(in, 0);
            assertThatThrownBy(() -> fields.findPayload(in, in.position(), size + 1))
                    .isInstanceOf(BenchmarkFailure.class);
        }
    }

    private static ByteBuffer body(Object value) {
        return ByteBuffer.wrap(AmqpFrames.frame(value))
                .position(AmqpFrames.HEADER_BYTES)
                .slice();
    }

    private static Object decode(ProtonBuffer buffer) {
        Decoder decoder = CodecFactory.getDefaultDecoder();
        return decoder.readObject(buffer, decoder.newDecoderState());
    }
}
