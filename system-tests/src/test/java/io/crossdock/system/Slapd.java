package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.unboundid.ldap.sdk.Attribute;
import com.unboundid.ldap.sdk.LDAPConnection;
import com.unboundid.ldap.sdk.LDAPException;
import com.unboundid.ldap.sdk.Modification;
import com.unboundid.ldap.sdk.ModificationType;
import io.crossdock.embed.Crossdock;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** OpenLDAP's server, as .ci/run unpacks it, on free ports of loopback and in a folder of its own. Every password is "p". */
final class Slapd implements AutoCloseable {
    static final String PEOPLE = "ou=people,dc=test";
    static final String SEARCHER = "cn=searcher,dc=test";
    static final String WORKERS = "cn=workers,dc=test";

    private static final String MANAGER = "cn=manager,dc=test";
    private static final Pattern BIND = Pattern.compile("BIND dn=\"(.*)\" method=128");
    private static final Path HOME = Path.of(
            System.getenv().getOrDefault("XDG_CACHE_HOME", System.getenv("HOME") + "/.cache"),
            "crossdock-tests",
            "slapd");

    /** Only those who have bound may read, and a search gives at most three entries. */
    private static final String CONFIGURATION = """
            include @HOME@/etc/ldap/schema/core.schema
            include @HOME@/etc/ldap/schema/cosine.schema
            include @HOME@/etc/ldap/schema/inetorgperson.schema
            modulepath @HOME@/usr/lib/ldap
            moduleload back_mdb
            moduleload memberof
            allow bind_anon_dn
            sizelimit 3
            database mdb
            directory .
            dbnosync
            suffix dc=test
            rootdn cn=manager,dc=test
            rootpw p
            index objectClass,uid,member eq
            access to attrs=userPassword by * auth
            access to * by users read
            overlay memberof
            """;

    private final Certificates certificates;
    private final Path folder;
    private final int plainPort;
    private final int securePort;
    private final boolean secure;
    private Program program;
    private LDAPConnection manager;
    private int logRead;

    /** It shows the certificate of this name, or with null has no TLS. */
    Slapd(Certificates certificates, String own) throws IOException, LDAPException {
        Program.assumeInstalled("slapd", Files.isDirectory(HOME));
        this.certificates = certificates;
        secure = own != null;
        folder = Files.createTempDirectory(certificates.folder(), "slapd");
        String tls = secure
                ? "TLSCertificateFile %s\nTLSCertificateKeyFile %s\n"
                        .formatted(certificates.path(own + ".pem"), certificates.path(own + ".key"))
                : "";
        Files.writeString(folder.resolve("slapd.conf"), tls + CONFIGURATION.replace("@HOME@", HOME.toString()));
        try (ServerSocket one = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                ServerSocket other = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            plainPort = one.getLocalPort();
            securePort = other.getLocalPort();
        }
        try {
            start();
            add("dc=test", "domain");
            add(PEOPLE, "organizationalUnit");
            add(SEARCHER, "person", new Attribute("sn", "x"), new Attribute("userPassword", "p"));
        } catch (IOException | LDAPException | RuntimeException | AssertionError e) {
            close();
            throw e;
        }
    }

    /** Starts it, or starts it again with the same ports and entries. */
    void start() throws IOException, LDAPException {
        String libraries;
        try (Stream<Path> folders = Files.list(HOME.resolve("usr/lib"))) {
            libraries = folders.map(Path::toString).collect(Collectors.joining(":"));
        }
        String urls = "ldap://127.0.0.1:" + plainPort + (secure ? " ldaps://127.0.0.1:" + securePort : "");
        program = Program.start(
                folder,
                Map.of("LD_LIBRARY_PATH", libraries),
                List.of(
                        HOME.resolve("usr/sbin/slapd").toString(),
                        "-f",
                        "slapd.conf",
                        "-h",
                        urls,
                        "-d",
                        "stats",
                        "-s",
                        "0"));
        logRead = 0;
        Program.awaitUntil(() -> !program.handle().isAlive() || connects());
        assertThat(program.handle().isAlive()).as(program.err()).isTrue();
        manager.bind(MANAGER, "p");
    }

    private boolean connects() {
        try {
            manager = new LDAPConnection("127.0.0.1", plainPort);
            return true;
        } catch (LDAPException notYet) {
            return false;
        }
    }

    void add(String dn, String objectClass, Attribute... more) throws LDAPException {
        manager.add(
                dn,
                Stream.concat(Stream.of(new Attribute("objectClass", objectClass)), Stream.of(more))
                        .toList());
    }

    /** The first is its DN below the people. Returns the whole DN. */
    String addUser(String relativeDn, String... names) throws LDAPException {
        String dn = relativeDn + "," + PEOPLE;
        add(
                dn,
                "inetOrgPerson",
                new Attribute("uid", names),
                new Attribute("cn", "x"),
                new Attribute("sn", "x"),
                new Attribute("userPassword", "p"));
        return dn;
    }

    void addGroup(String dn, List<String> members) throws LDAPException {
        add(dn, "groupOfNames", new Attribute("member", members));
    }

    void replace(String dn, String attribute, String value) throws LDAPException {
        manager.modify(dn, new Modification(ModificationType.REPLACE, attribute, value));
    }

    InetSocketAddress address(String scheme) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), scheme.equals("ldaps") ? securePort : plainPort);
    }

    String url(String scheme) {
        return scheme + "://localhost:" + address(scheme).getPort();
    }

    /** The settings of a broker that searches for users at these URLs, and gives the workers the role worker. */
    Map<String, String> settings(String urls) {
        return new HashMap<>(Map.of(
                "ldap.urls",
                urls,
                "ldap.ca",
                certificates.path("ca.pem"),
                "ldap.bindDn",
                SEARCHER,
                "ldap.bindPassword",
                "p",
                "ldap.userBase",
                PEOPLE,
                "ldap.groupRoles",
                "CN=Workers, DC=test -> worker; cn=others,dc=test -> admin"));
    }

    /** A broker with those settings, whose workers may send to what is named mine. */
    Crossdock.Builder broker(String urls) {
        Crossdock.Builder broker =
                Crossdock.builder().declare("roles", "worker", Map.of("send", List.of("queue://mine", "log://mine")));
        settings(urls).forEach(broker::set);
        return broker;
    }

    /** The names that brokers have tried to bind as since the last call, from the server's log. */
    List<String> newBinds() {
        String log = program.err();
        String news = log.substring(logRead);
        logRead = log.length();
        return BIND.matcher(news)
                .results()
                .map(bind -> bind.group(1))
                .filter(dn -> !dn.equals(MANAGER))
                .toList();
    }

    /** A frozen server's ports accept connections, and answer nothing. */
    void freeze(boolean frozen) throws IOException {
        String command =
                "kill -s " + (frozen ? "STOP " : "CONT ") + program.handle().pid();
        try (Program signal = Program.start(folder, Map.of(), List.of("/bin/sh", "-c", command))) {
            signal.result();
        }
    }

    /** As kill -9 does. */
    void stop() throws IOException {
        if (program != null) {
            program.close();
        }
        if (manager != null) {
            manager.close();
        }
    }

    @Override
    public void close() throws IOException {
        stop();
    }
}
