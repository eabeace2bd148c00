package io.crossdock.cli.server;

import static java.util.Objects.requireNonNull;

import io.crossdock.cli.client.ClientOptions;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Shell;
import io.crossdock.core.broker.storage.Backup;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Takes a backup from a running broker, and unpacks one for a new start. */
@Command(name = "backup", description = "Back up and restore all data.")
public record BackupCommand(Shell shell) {

    @Command(name = "create", description = "Save a running broker's data, as of one moment, in a ZIP file.")
    void create(@Parameters(paramLabel = "FILE") Path file, @Mixin ClientOptions broker) throws IOException {
        if (Files.exists(file)) {
            throw Failure.usage(file + " exists already");
        }
        Path folder = requireNonNull(file.toAbsolutePath().getParent());
        if (!Files.isDirectory(folder)) {
            throw Failure.usage("there is no folder " + folder);
        }
        // A temporary file is readable only by its owner, which suits a backup with password hashes in it.
        Path draft = Files.createTempFile(folder, ".crossdock-", ".draft");
        try {
            try (FileChannel out = FileChannel.open(draft, StandardOpenOption.WRITE)) {
                broker.connect(shell).download("/v1/backup", Channels.newOutputStream(out));
                out.force(true);
            }
            long sizeBytes = Backup.verify(draft);
            Files.move(draft, file);
            shell.note("saved " + sizeBytes + " bytes of data in " + file);
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    @Command(name = "restore", description = "Unpack a backup into a new or empty data folder.")
    void restore(
            @Parameters(paramLabel = "FILE") Path file,
            @Option(names = "--data", paramLabel = "DIR", description = "Default: that of serve.") @Nullable
                    String data,
            @Option(names = "--config", paramLabel = "FILE", description = "Default: $CROSSDOCK_CONFIG") @Nullable
                    String config)
            throws IOException {
        Path folder = DataCommand.folder(shell, data, config);
        shell.note("restored " + Backup.restore(file, folder) + " bytes of data into " + folder);
    }
}
