// Measures the day's commits, adds the run to the history, and fails on a new change point or creep.
// The history passes from build to build as an artifact, with the Copy Artifact plugin. The agent
// needs perfgate on its PATH, and the policy a profile such as
//   nightly: {base: "before:24h", select: all}
pipeline {
    agent any
    triggers { cron('H 2 * * *') }
    options { disableConcurrentBuilds() }
    stages {
        stage('measure') {
            steps {
                copyArtifacts projectName: env.JOB_NAME, selector: lastWithArtifacts(),
                              filter: 'perfgate-history/history.db', optional: true
                catchError(stageResult: 'FAILURE') {
                    sh 'rm -rf perfgate-run && perfgate run --profile nightly --out perfgate-run'
                }
            }
        }
        stage('history') {
            steps {
                sh '''
                    mkdir -p perfgate-history
                    perfgate history add perfgate-run --db perfgate-history/history.db
                    perfgate history report --db perfgate-history/history.db >perfgate-history/history.html
                    perfgate history changes --db perfgate-history/history.db
                '''
            }
        }
    }
    post {
        always {
            archiveArtifacts artifacts: 'perfgate-run/**, perfgate-history/**', allowEmptyArchive: true
            junit testResults: 'perfgate-run/junit.xml', allowEmptyResults: true
        }
    }
}
