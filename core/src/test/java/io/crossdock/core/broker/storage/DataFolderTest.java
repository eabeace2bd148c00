package io.crossdock.core.broker.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DataFolderTest {
    @Test
    void everyFlippedBitAndEveryCutOfTheFormatFileIsRefused(@TempDir Path root) throws IOException {
        DataFolder.open(root, 2).close();
        Path file = root.resolve("format");
        byte[] sound = Files.readAllBytes(file);
        for (int at = 0; at < sound.length; at++) {
            for (int bit = 0; bit <= Byte.SIZE; bit++) {
                byte[] flipped = sound.clone();
                flipped[at] ^= (byte) (1 << bit);
                Files.write(file, bit < Byte.SIZE ? flipped : Arrays.copyOf(sound, at));
                assertThatThrownBy(() -> DataFolder.open(root, 2).close(), "bit %s of byte %s", bit, at)
                        .isInstanceOf(IOException.class)
                        .hasMessageMatching("its file 'format' is damaged.*|it has format version .*");
            }
        }
        Files.write(file, sound);
        DataFolder.open(root, 2).close();
    }

    @Test
    void anOlderFormatIsRaisedSoThatItsReleaseRefusesTheFolder(@TempDir Path root) throws IOException {
        String fields = "version=1\nshards=3\nsalt=7\n";
        CRC32C crc = new CRC32C();
        crc.update(fields.getBytes(UTF_8));
        Files.writeString(root.resolve("format"), fields + "checksum=" + Long.toHexString(crc.getValue()) + "\n");

        DataFolder.open(root, 2).close();

        assertThat(root.resolve("format")).content().startsWith("version=2\nshards=3\nsalt=7\n");
    }
}
