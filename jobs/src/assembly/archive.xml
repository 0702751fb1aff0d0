<?xml version="1.0" encoding="UTF-8"?>
<!-- Varve with its own Spark, to run anywhere with only a JDK. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>archive</id>
  <formats><format>tar.gz</format></formats>
  <files>
    <file>
      <source>${project.build.directory}/varve.jar</source>
      <outputDirectory>lib</outputDirectory>
    </file>
    <file>
      <source>${project.basedir}/../bin/varve</source>
      <outputDirectory>bin</outputDirectory>
      <fileMode>0755</fileMode>
    </file>
  </files>
  <fileSets>
    <fileSet>
      <directory>${project.basedir}/..</directory>
      <outputDirectory>.</outputDirectory>
      <includes>
        <include>README.md</include>
        <include>LICENSE</include>
        <include>bin/*.*</include>
        <include>docs/**</include>
        <include>examples/**</include>
      </includes>
      <excludes>
        <exclude>examples/*/target/**</exclude>
        <exclude>examples/*/out/**</exclude>
      </excludes>
    </fileSet>
    <fileSet>
      <directory>${embedded.spark}/jars</directory>
      <outputDirectory>lib/spark</outputDirectory>
    </fileSet>
  </fileSets>
</assembly>
