package io.crossdock.cli.server;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Text;
import io.crossdock.cli.client.ClientOptions;
import io.crossdock.cli.client.RestClient;
import io.crossdock.cli.client.Verb;
import io.crossdock.cli.config.Configuration;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Shell;
import io.crossdock.core.broker.storage.Backup;
import io.crossdock.core.broker.storage.ObjectStores;
import io.crossdock.core.broker.storage.StoredBackups;
import io.crossdock.core.engine.disk.ObjectStore;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Takes a backup from a running broker, and unpacks one for a new start. */
@Command(name = "backup", description = "Back up and restore all data.")
public record BackupCommand(Shell shell) {

    @Command(
            name = "create",
            description = "Save a running broker's data, as of one moment, in a ZIP file or in its object store.")
    void create(
            @Parameters(paramLabel = "FILE") Path file,
            @Option(
                            names = "--store",
                            description =
                                    "Write to the object store, with FILE as the name there. Only what is new is copied.")
                    boolean store,
            @Mixin ClientOptions broker)
            throws IOException {
        if (store) {
            // The answer comes only once all is copied, however long that takes.
            Map<String, ?> saved = broker.connect(shell)
                    .send("POST", "/v1/object-store/backups/" + RestClient.encode(file.toString()), new byte[0], 0);
            shell.note("saved " + saved.get("sizeBytes") + " bytes of data as " + file + ", of which "
                    + saved.get("copiedBytes") + " were new");
            return;
        }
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
            @Option(
                            names = "--store",
                            description = "Take it from the configuration's object store, with FILE as the name there.")
                    boolean store,
            @Option(names = "--data", paramLabel = "DIR", description = "Default: that of serve.") @Nullable
                    String data,
            @Option(names = "--config", paramLabel = "FILE", description = "Default: $CROSSDOCK_CONFIG") @Nullable
                    String config)
            throws IOException {
        Path folder = DataCommand.folder(shell, data, config);
        if (store) {
            try (ObjectStore objects = open(config)) {
                new StoredBackups(objects).restore(file.toString(), folder);
            }
            shell.note("restored " + file + " into " + folder);
            return;
        }
        shell.note("restored " + Backup.restore(file, folder) + " bytes of data into " + folder);
    }

    @Command(name = "list", description = "List the backups in the configuration's object store.")
    void list(
            @Option(names = "--config", paramLabel = "FILE", description = "Default: $CROSSDOCK_CONFIG") @Nullable
                    String config)
            throws IOException {
        try (ObjectStore objects = open(config)) {
            new StoredBackups(objects).names().forEach(shell::line);
        }
        shell.flushOrFail();
    }

    @Command(name = "delete", description = "Delete a backup from the configuration's object store.")
    void delete(
            @Parameters(paramLabel = "NAME") String name,
            @Option(names = "--config", paramLabel = "FILE", description = "Default: $CROSSDOCK_CONFIG") @Nullable
                    String config,
            @Mixin Verb.Consent consent)
            throws IOException {
        consent.ask(shell, "delete the backup " + Text.quote(name));
        try (ObjectStore objects = open(config)) {
            new StoredBackups(objects).delete(name);
        }
        shell.note("deleted the backup " + name);
    }

    private ObjectStore open(@Nullable String config) {
        ObjectStore store =
                ObjectStores.open(Configuration.load(Map.of(), shell, config).settings());
        if (store == null) {
            throw Failure.usage(
                    "no objectStore.url is set; give the broker's configuration with --config, or its variables");
        }
        return store;
    }
}
