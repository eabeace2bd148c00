package io.crossdock.cli.migrate.activemq;

import static java.util.Objects.requireNonNull;

import io.crossdock.cli.shell.Failure;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.xml.XMLConstants;
import javax.xml.parsers.ParserConfigurationException;
import javax.xml.parsers.SAXParser;
import javax.xml.parsers.SAXParserFactory;
import org.jspecify.annotations.Nullable;
import org.xml.sax.Attributes;
import org.xml.sax.Locator;
import org.xml.sax.SAXException;
import org.xml.sax.SAXParseException;
import org.xml.sax.helpers.DefaultHandler;

/** An element of an XML file, by its local name, with the place where it stands. */
record Element(String name, Map<String, String> attributes, List<Element> children, String place) {
    /** A file with a DOCTYPE is refused, so no entity is ever expanded or fetched. */
    static Element read(Path file) {
        Element document = new Element("", Map.of(), new ArrayList<>(), file.toString());
        ArrayDeque<Element> open = new ArrayDeque<>(List.of(document));
        DefaultHandler builder = new DefaultHandler() {
            private @Nullable Locator locator;

            @Override
            public void setDocumentLocator(Locator given) {
                locator = given;
            }

            @Override
            public void startElement(String uri, String name, String qualified, Attributes given) {
                Map<String, String> attributes = new LinkedHashMap<>();
                IntStream.range(0, given.getLength())
                        .forEach(i -> attributes.put(given.getLocalName(i), given.getValue(i)));
                Element element = new Element(
                        name,
                        attributes,
                        new ArrayList<>(),
                        file + ":" + requireNonNull(locator).getLineNumber());
                open.element().children().add(element);
                open.push(element);
            }

            @Override
            public void endElement(String uri, String name, String qualified) {
                open.pop();
            }
        };
        try (InputStream in = Files.newInputStream(file)) {
            SAXParserFactory factory = SAXParserFactory.newDefaultNSInstance();
            factory.setFeature(XMLConstants.FEATURE_SECURE_PROCESSING, true);
            factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
            SAXParser parser = factory.newSAXParser();
            parser.setProperty("jdk.xml.maxElementDepth", "100");
            parser.parse(in, builder);
            return document;
        } catch (SAXParseException e) {
            String cause = String.valueOf(e.getMessage());
            throw Failure.usage(file + ":" + e.getLineNumber() + ": "
                    + (cause.startsWith("DOCTYPE") ? "a DOCTYPE is not read; remove it" : cause));
        } catch (IOException e) {
            throw Failure.unreadable(file, e);
        } catch (ParserConfigurationException | SAXException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Empty if it has no such attribute. */
    String get(String attribute) {
        return attributes.getOrDefault(attribute, "").strip();
    }

    /** The items of an attribute that lists them with commas. */
    List<String> list(String attribute) {
        return Stream.of(get(attribute).split(",", -1))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    /** The elements of this name at any depth below it, in order. */
    Stream<Element> all(String wanted) {
        return children.stream()
                .flatMap(child -> Stream.concat(
                        child.name.equals(wanted) ? Stream.of(child) : Stream.empty(), child.all(wanted)));
    }
}
