package io.crossdock.cli.admin;

import io.crossdock.api.admin.ShareSpec;
import io.crossdock.cli.client.Dialog;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.client.RestClient;
import io.crossdock.cli.client.Verb;
import io.crossdock.cli.shell.Shell;
import io.crossdock.cli.shell.Table;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Manages the shares between namespaces. */
@Command(name = "share", description = "Show topics in another namespace, or lend it a queue or a log.")
public record ShareCommand(Shell shell) {
    @Command(name = "list", description = "List the shares from and to your namespaces.")
    void list(@Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        dialog.list(
                dialog.get("/v1/shares").children("shares"),
                "there is none; see 'crossdock share define --help'",
                table(),
                ShareCommand::row);
    }

    static Table table() {
        return new Table("NAME", "FROM", "ADDRESS", "TO", "AS", "RIGHTS");
    }

    static List<?> row(Doc share) {
        List<Object> cells = new ArrayList<>(share.cells("name", "from", "address", "to", "as"));
        cells.add(share.joined("rights"));
        return cells;
    }

    @Command(name = "define", description = "Create a share, or replace it. It takes an administrator of both sides.")
    void define(
            @Parameters(index = "0", paramLabel = "NAME") String name,
            @Parameters(index = "1", paramLabel = "ADDRESS", description = "A topic filter, a queue or a log.")
                    String address,
            @Option(names = "--from", required = true, paramLabel = "NAMESPACE") String from,
            @Option(names = "--to", required = true, paramLabel = "NAMESPACE") String to,
            @Option(names = "--as", paramLabel = "ADDRESS", description = "What it is called there.") @Nullable
                    String alias,
            @Option(names = "--rights", split = ",", paramLabel = "RIGHT", description = "send, receive or both.")
                    @Nullable
                    List<String> rights,
            @Mixin Verb verb) {
        ShareSpec share = new ShareSpec(
                name, from, address, to, alias == null ? address : alias, rights == null ? List.of() : rights);
        share.check();
        Dialog dialog = verb.open(shell);
        dialog.done(dialog.send("PUT", path(name), share.fields()), "defined the share " + name);
    }

    @Command(name = "delete", description = "End a share.")
    void delete(@Parameters(paramLabel = "NAME") String name, @Mixin Verb.Consent consent, @Mixin Verb verb)
            throws IOException {
        Dialog dialog = verb.open(shell);
        Doc share = dialog.get(path(name));
        consent.ask(shell, "take " + share.text("as") + " from the namespace " + share.text("to"));
        dialog.done(dialog.send("DELETE", path(name), null), "deleted the share " + name);
    }

    private static String path(String name) {
        return "/v1/shares/" + RestClient.encode(name);
    }
}
