<?xml version="1.0" encoding="UTF-8"?>
<!-- The jars of a Spark that conda-forge lacks, for dependency:copy-dependencies. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.varve</groupId>
  <artifactId>varve-ci-spark</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.13</artifactId>
      <version>4.2.1</version>
    </dependency>
  </dependencies>
</project>
