package io.crossdock.core.broker.storage;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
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
}
