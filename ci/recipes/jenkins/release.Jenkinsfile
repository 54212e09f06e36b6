// Every benchmark against the last release, started by hand. The artifacts hold report.html.
// The agent needs perfgate on its PATH and a checkout with its tags, and the policy a profile such as
//   release: {base: "tag:v*", select: all, inconclusive: red, removed: red}
pipeline {
    agent any
    stages {
        stage('perfgate') {
            steps {
                sh 'rm -rf perfgate-run && perfgate run --profile release --out perfgate-run'
            }
        }
    }
    post {
        always {
            archiveArtifacts artifacts: 'perfgate-run/**', allowEmptyArchive: true
            junit testResults: 'perfgate-run/junit.xml', allowEmptyResults: true
        }
    }
}
