package io.crossdock.cluster.ratis;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.core.engine.journal.Stamp;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.List;
import java.util.Random;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.junit.jupiter.api.Test;

class EntriesTest {
    private final Entries entries = new Entries();
    private final byte[] large = new byte[2 * Entries.PIECE_BYTES + 5];
    private final List<ByteString> pieces;

    EntriesTest() {
        new Random(1).nextBytes(large);
        pieces = Entries.split(3, 9, Unpooled.wrappedBuffer(large), true);
    }

    @Test
    void aBatchThatIsBegunAgainAfterAHoleCommitsWhole() {
        assertThat(entries.add(3, 10, pieces.get(0))).isNull();
        assertThat(entries.add(3, 11, pieces.get(2))).isNull();
        assertThat(entries.add(3, 12, pieces.get(0))).isNull();
        assertThat(entries.add(3, 13, pieces.get(1))).isNull();
        Entries.Batch batch = entries.add(3, 14, pieces.get(2));
        assertThat(batch.stamp()).isEqualTo(new Stamp(3, 14, 9));
        assertThat(batch.deletesFiles()).isTrue();
        assertThat(ByteBufUtil.getBytes(batch.bytes().skipBytes(Stamp.SIZE_BYTES)))
                .isEqualTo(large);
    }

    @Test
    void aBatchFromAnEarlierTermIsVoid() {
        ByteString empty = Entries.split(3, 1, Unpooled.EMPTY_BUFFER, false).get(0);
        assertThat(entries.add(4, 10, empty)).isNull();
        assertThat(entries.add(3, 10, empty)).isNotNull();
    }
}
