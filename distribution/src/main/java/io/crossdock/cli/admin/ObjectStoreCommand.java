package io.crossdock.cli.admin;

import io.crossdock.cli.client.Dialog;
import io.crossdock.cli.client.Verb;
import io.crossdock.cli.shell.Shell;
import io.crossdock.cli.shell.Table;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Shows and claims the object store. */
@Command(name = "store", description = "Look at the object store.")
public record ObjectStoreCommand(Shell shell) {
    @Command(name = "status", description = "Show what each shard keeps there, and why it cannot upload.")
    void status(@Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        dialog.list(
                dialog.get("/v1/object-store").children("shards"),
                "there is no shard",
                new Table("SHARD", "OBJECTS", "BYTES", "WAITING", "PROBLEM"),
                shard -> shard.cells("name", "objects", "storedBytes", "waitingBytes", "problem"));
    }

    @Command(name = "claim", description = "Take the store from a broker that is gone for good, as after a restore.")
    void claim(@Mixin Verb.Consent consent, @Mixin Verb verb) throws IOException {
        Dialog dialog = verb.open(shell);
        consent.ask(
                shell, "claim the object store, and delete every segment there that this broker's data does not name");
        dialog.done(dialog.send("POST", "/v1/object-store/claim", null), "the object store is now this broker's");
    }
}
