package io.crossdock.cluster.codec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

class CodecTest {
    record Old(int first) {}

    record Grown(int first, Added added) {}

    record Added(String text) {}

    private static final Codec OLDER = Codec.of(new Types().add(20, Old.class, in -> new Old(in.get()), Old::first));
    private static final Codec NEWER = Codec.of(new Types()
            .add(20, Grown.class, in -> new Grown(in.get(), in.getOr(new Added("none"))), Grown::first, Grown::added)
            .add(21, Added.class, in -> new Added(in.get()), Added::text));

    @Test
    void valuesKeepTheirBytes() {
        List<Object> values = List.of(new Old(5), -1L, (short) 2, "é", Map.of(true, Optional.empty()), Set.of(0.5));
        byte[] bytes = OLDER.encode(values);
        assertThat(HexFormat.of().formatHex(bytes))
                .isEqualTo("0b0c" + "1400000002040a" + "0501" + "0304" + "0703c3a9" + "0d02020e00"
                        + "0c02063fe0000000000000");
        assertThat(OLDER.decode(bytes, Object.class)).isEqualTo(values);
    }

    @Test
    void anOlderReaderSkipsAddedFieldsEvenOfUnknownTypes() {
        byte[] bytes = NEWER.encode(List.of(new Grown(5, new Added("later")), "next"));
        assertThat(OLDER.decode(bytes, Object.class)).isEqualTo(List.of(new Old(5), "next"));
    }

    @Test
    void aNewerReaderFillsInMissingFields() {
        byte[] bytes = OLDER.encode(List.of(new Old(5), "next"));
        assertThat(NEWER.decode(bytes, Object.class)).isEqualTo(List.of(new Grown(5, new Added("none")), "next"));
    }

    @Test
    void nothingOutsideTheTableIsWrittenOrBuilt() {
        assertThatThrownBy(() -> OLDER.encode(new Added("a"))).hasMessageContaining("cannot travel");
        assertThatThrownBy(() -> OLDER.decode(NEWER.encode(new Added("a")), Object.class))
                .hasMessageContaining("does not know");
    }

    @Test
    void aValueThatIsCutShortIsRefused() {
        byte[] bytes = NEWER.encode(new Grown(5, new Added("a")));
        for (int length = 0; length < bytes.length; length++) {
            byte[] cut = Arrays.copyOf(bytes, length);
            assertThatThrownBy(() -> NEWER.decode(cut, Grown.class)).isInstanceOf(RuntimeException.class);
        }
    }

    @Test
    void endlessNestingIsRefusedBeforeTheStackEnds() {
        byte[] optionals = new byte[1 << 20];
        Arrays.fill(optionals, (byte) Tag.OPTIONAL);
        assertThatThrownBy(() -> OLDER.decode(optionals, Object.class)).hasMessageContaining("nest too deep");
    }

    @Test
    void anIdIsGivenOnce() {
        assertThatThrownBy(() -> new Types()
                        .add(20, Old.class, in -> new Old(in.get()), Old::first)
                        .add(20, Added.class, in -> new Added(in.get()), Added::text))
                .hasMessageContaining("id 20 is taken");
    }
}
