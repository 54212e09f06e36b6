// Blocks a merge that makes a benchmark worse, in a multibranch pipeline. The agent needs perfgate
// on its PATH and a checkout that is not shallow. "forge-token" is a secret text credential.
pipeline {
    agent any
    stages {
        stage('perfgate') {
            when { changeRequest() }
            steps {
                sh 'rm -rf perfgate-run && perfgate run --out perfgate-run'
            }
            post {
                always {
                    archiveArtifacts artifacts: 'perfgate-run/**', allowEmptyArchive: true
                    junit testResults: 'perfgate-run/junit.xml', allowEmptyResults: true
                    withCredentials([string(credentialsId: 'forge-token', variable: 'PERFGATE_TOKEN')]) {
                        // Or --to gitlab. With returnStatus, a failure to post leaves the build alone.
                        sh returnStatus: true, script: '''
                            perfgate publish perfgate-run --to github --commit "$(git rev-parse "origin/$BRANCH_NAME")"
                        '''
                    }
                }
            }
        }
    }
}
